"""What each column of a table became, worded for `gnnrun check`."""

from collections import defaultdict

from gnnrun.data.features.states import FeatureState, JoinedState, SparseState, TableState, TermState, TypedState
from gnnrun.errors import counted, listing
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.preprocessors.network_state import NetworkState

MOST_LINES = 30
"""Of a table with more columns, those that became the same share a line."""


def describe_columns(state: PreprocessorState) -> dict[str, str]:
    """By the column's name. It is empty for features that are not from a table."""
    if isinstance(state, HistoryState):
        return _describe_groups(state)
    if not isinstance(state, NetworkState):
        return {}
    facts = describe_features(state.features)
    if state.links.features is not None:
        facts |= {f"{name} (edges)": fact for name, fact in describe_features(state.links.features).items()}
    return facts


def _describe_groups(state: HistoryState) -> dict[str, str]:
    facts = {}
    for group in state.groups.values():
        dates = dict.fromkeys(group.dates, "dates: whether each has passed, and its age")
        hidden = "; hidden from its own example" if group.is_outcome else ""
        for column, fact in (describe_features(group.features) | dates).items():
            facts[f"{group.prefix}{column}"] = fact + hidden
    return facts


def describe_features(state: FeatureState) -> dict[str, str]:
    match state:
        case TableState():
            facts = {column: _describe_column(column, state) for column in state.columns}
            return facts if len(facts) <= MOST_LINES else _grouped(facts)
        case JoinedState():
            own = {} if state.own is None else describe_features(state.own)
            return own | _describe_added(state.added)
        case TypedState():
            by_type = {type_name: describe_features(of_type) for type_name, of_type in state.types.items()}
            return {f"{name}: {column}": fact for name, facts in by_type.items() for column, fact in facts.items()}
    return {}


def _describe_added(state: FeatureState) -> dict[str, str]:
    """Those of `dataset.node_features`."""
    if isinstance(state, TableState):
        return {f"{name} (node_features)": fact for name, fact in describe_features(state).items()}
    kind = "mostly zero" if isinstance(state, SparseState) else "numbers"
    return {"node_features": f"{kind}: {counted(len(state.names), 'column')}"}


def _describe_column(column: str, state: TableState) -> str:
    if column in state.terms:
        fact = _describe_terms(state.terms[column])
    elif column in state.vocabularies:
        fact = f"categories: {counted(len(state.vocabularies[column]), 'column')} of 0 and 1"
    elif column in state.quantiles:
        fact = "numbers with a long tail: scaled, and as quantiles"
    elif state.numeric[column] == "date":
        fact = ", ".join(["dates: a trend", *state.cycles.get(column, [])])
    else:
        fact = "numbers"
    return f"{fact}; a flag for blanks" if column in state.flagged else fact


def _describe_terms(terms: TermState) -> str:
    if terms.kind == "text":
        return f"text: TF-IDF of {counted(len(terms.keys), 'word')}"
    parted = f" between {terms.separator!r}" if terms.separator else ""
    return f"tags{parted}: {counted(len(terms.keys), 'column')} of 0 and 1"


def _grouped(facts: dict[str, str]) -> dict[str, str]:
    columns_by_fact = defaultdict(list)
    for column, fact in facts.items():
        columns_by_fact[fact].append(column)
    return {listing(columns, 3): fact for fact, columns in columns_by_fact.items()}
