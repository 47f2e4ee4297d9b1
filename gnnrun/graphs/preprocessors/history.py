"""From a history to what its examples could know."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gnnrun.data.features.contracts import Clock
from gnnrun.data.history import History
from gnnrun.data.leaks.label_copies import note_on_copies
from gnnrun.errors import InputError, listing, suggest
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.builders.builder import Builder, Given, NoEdges
from gnnrun.graphs.history.ages import AgeScale
from gnnrun.graphs.history.columns import Group, GroupState, make_groups
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.overwriting import Overwriting
from gnnrun.graphs.history.past import Past
from gnnrun.graphs.history.sources import LABELS, Owner, PastLabels, sources_of
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.history.summary import SummaryState
from gnnrun.graphs.history.timeline import Timeline
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.tables.columns.cycles import cycles_in

EXAMPLES_TO_FIT = 20_000


@dataclass(frozen=True, eq=False)
class HistoryPreprocessor(Preprocessor[HistoryState]):
    @classmethod
    def require_builder(cls, builder: Builder) -> None:
        if not isinstance(builder, Given | NoEdges):
            raise InputError("Data with times has its own edges. Use graph=given, or graph=none to do without them.")

    @classmethod
    def fit(
        cls,
        history: History,
        builder: Builder,
        train: Examples,
        *,
        past_labels: PastLabels,
        own_groups: Sequence[str],
        label_copies: Sequence[str] = (),
        fixed_dates: Sequence[str] = (),
    ) -> tuple["HistoryPreprocessor", Past]:
        """On the examples `train`, and on all that has happened by the last of them. It also transforms the history."""
        cls.require_builder(builder)
        timeline = Timeline(history, has_edges=isinstance(builder, Given))
        until = train.time.max()
        is_known = _known_by(until, history, timeline, train)
        sources = sources_of(history, past_labels)
        moments = np.union1d(timeline.moments[np.isfinite(timeline.moments)], train.time)
        clock = Clock(history.dated, float(moments[0]), float(until))
        overwriting = Overwriting(timeline, until, fixed_dates)
        states = {}
        for name, source in sources.items():
            rows = np.flatnonzero(is_known[source.owner][source.rows])
            if len(rows):
                states[name] = GroupState.fit(source, rows, label_copies, clock, overwriting)
        _require_dates(fixed_dates, states)
        groups = make_groups(states, sources, _sizes(history))

        links = history.network.links
        sample = train.take(spread_sample(np.arange(len(train)), EXAMPLES_TO_FIT))
        state = HistoryState(
            dated=history.dated,
            directed=links is not None and bool(links.directed),
            ages=AgeScale.of(moments[moments <= until]),
            cycles=cycles_in(train.time) if history.dated else [],
            relations=list(timeline.relations),
            link_types=[] if links is None else list(links.type_names),
            node_types=list(history.network.node_type_names),
            past_labels=past_labels,
            groups=states,
            own_groups=[name for name in own_groups if name in states],
            summaries=_fit_summaries(timeline, sample, groups),
            of_pairs=None,
            label_copies=list(label_copies),
        )
        if len(train.ends) == 2 and timeline.relations:
            state = replace(state, of_pairs=_fit_pairs(timeline, sample, groups))
        return cls(builder, state), Past(history, timeline, groups, state)

    def transform(self, history: History) -> Past:
        state = self.state
        if history.dated != state.dated:
            trained, given = ("dates", "plain numbers") if state.dated else ("plain numbers", "dates")
            raise InputError(f"The model was trained on times that are {trained}, and these are {given}.")
        timeline = Timeline(history, has_edges=isinstance(self.builder, Given))
        if list(timeline.relations) != state.relations:
            raise InputError(
                f"The model was trained on other links ({listing(state.relations) or 'none'}). Give the same tables, "
                "with the same dataset.directed and graph."
            )
        sources = sources_of(history, state.past_labels)
        if LABELS in state.groups and LABELS not in sources:
            raise InputError(
                "The model reads the labels of earlier examples, and this data has none. Add their column, blank where "
                "a label is not known yet, or train with task.past_labels=false."
            )
        for name, group in state.groups.items():
            if name not in sources and group.owner != "nodes":
                raise InputError(f"The model reads {listing(group.names, 4)}, which this data does not have. Add it.")
        return Past(history, timeline, make_groups(state.groups, sources, _sizes(history)), state)

    def notes(self, history: History) -> list[str]:
        sources = sources_of(history, self.state.past_labels)
        notes = []
        for name, group in self.state.groups.items():
            if name in sources and group.features.kind in ("table", "joined"):
                notes += sources[name].features.notes(group.features)
        dates = [f"{group.prefix}{column}" for group in self.state.groups.values() for column in group.dates]
        if dates:
            notes.append(f"Dates count as ages, and as blank until they have passed: {listing(dates, 6)}.")
        overwritten = [
            f"{group.prefix}{column}" for group in self.state.groups.values() for column in group.overwritten
        ]
        if overwritten:
            notes.append(
                f"Left out {listing(overwritten, 6)}: a date that later events overwrite would tell the future. If "
                "one is set once and never changed, name its column in task.fixed_dates."
            )
        return notes + note_on_copies(self.state.label_copies)


def _require_dates(fixed_dates: Sequence[str], states: Mapping[str, GroupState]) -> None:
    known = [column for state in states.values() for column in (*state.dates, *state.overwritten)]
    for column in fixed_dates:
        if column not in known:
            raise InputError(f"task.fixed_dates: {column!r} is no feature that holds dates. {suggest(column, known)}")


def _sizes(history: History) -> dict[Owner, int]:
    network = history.network
    num_examples = 0 if history.examples is None else len(history.examples)
    return {"nodes": len(network), "links": network.link_index.shape[1], "examples": num_examples}


def _known_by(until: float, history: History, timeline: Timeline, train: Examples) -> dict[Owner, np.ndarray]:
    """Masks of what training may learn from. A node that only later links name counts as later itself."""
    link_index = history.network.link_index
    nodes = timeline.node_time <= until
    links = nodes[link_index].all(0)
    if history.link_time is not None:
        links = history.link_time <= until
        is_named = np.zeros_like(nodes)
        is_named[link_index[:, links]] = True
        is_named[train.ends] = True
        nodes &= is_named
    examples = np.zeros(_sizes(history)["examples"], dtype=bool)
    if len(train.ends) == 1:
        examples[train.own] = True
    return {"nodes": nodes, "links": links, "examples": examples}


def _fit_summaries(timeline: Timeline, train: Examples, groups: Mapping[str, Group]) -> dict[str, SummaryState]:
    groups = {name: group for name, group in groups.items() if group.state.owner != "examples"}
    ticks = np.tile(timeline.ticks(train.now), len(train.ends))
    summaries = {}
    for name, relation in timeline.relations.items():
        seen = relation.ledger.before(train.ends.ravel(), ticks)
        if seen.count.any():
            summaries[name] = SummaryState.fit(relation, seen, groups)
    return summaries


def _fit_pairs(timeline: Timeline, train: Examples, groups: Mapping[str, Group]) -> SummaryState:
    of_links = {name: group for name, group in groups.items() if group.state.owner == "links"}
    both_ways = np.hstack([train.ends, train.ends[::-1]])
    seen = timeline.pair_before(both_ways, np.tile(timeline.ticks(train.now), 2))
    return SummaryState.fit(timeline.between_pairs, seen, of_links)
