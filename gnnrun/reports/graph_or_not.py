"""The sentence that says whether the graph helps, and whether the GNN is worth more than boosting."""

import math

from gnnrun.errors import counted
from gnnrun.reports.comparing.gains import Finding, gain
from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.numbers import number
from gnnrun.reports.rows import Row
from gnnrun.store.result import BOOSTING, BOOSTING_NEIGHBOURS, SHUFFLED_GRAPH

MODEL = "test"
"""The prefix of the metrics of the run's own model."""
WEAKEST_FIRST: tuple[Finding, ...] = ("no", "no sign", "unknown", "yes")


def does_the_graph_help(panel: Panel, is_one_of_several: bool) -> str:
    """Of the setting that is best on validation. Empty unless that was compared with boosting."""
    row = panel.best
    if row is None or not _has(row, BOOSTING) or not _has(row, MODEL):
        return ""
    scope = []
    if is_one_of_several:
        scope.append(f"on {panel.name}")
    if len(panel.scored) > 1:
        scope.append(f"with {panel.label(row)}")
    sentence = f"{_verdict(row)}: {_scores(row)}."
    if _rests_on_shuffling(row):
        sentence += " To see whether the GNN does as well without edges, train it with graph=none too."
    if scope:
        sentence = f"{' '.join(scope)}, {sentence}"
    return sentence[0].upper() + sentence[1:]


def graph_helps(row: Row) -> Finding:
    """It does if the neighbours' means help boosting. It may if the GNN beats the features alone and uses its edges.

    A neural network may beat trees on the very same features, so its score alone says nothing of the graph.
    """
    findings = []
    if _has(row, BOOSTING_NEIGHBOURS):
        findings.append(gain(row, BOOSTING_NEIGHBOURS, BOOSTING).finding)
    if not _has_features(row):
        findings.append(gain(row, MODEL, BOOSTING).finding)
    elif _has(row, SHUFFLED_GRAPH):
        findings.append(_all_of(gain(row, MODEL, BOOSTING).finding, gain(row, MODEL, SHUFFLED_GRAPH).finding))
    return max(findings, key=WEAKEST_FIRST.index)


def _rests_on_shuffling(row: Row) -> bool:
    """Whether only shuffled edges speak for the graph. They can hurt a model that would do as well with none."""
    if not _has_features(row) or not _has(row, SHUFFLED_GRAPH):
        return False
    means_help = _has(row, BOOSTING_NEIGHBOURS) and gain(row, BOOSTING_NEIGHBOURS, BOOSTING).finding == "yes"
    return graph_helps(row) == "yes" and not means_help


def model_is_worth_it(row: Row) -> Finding:
    """It must have trained, and beat each kind of boosting."""
    if any("failed to train" in verdict for verdict, _ in row.verdicts()[:1]):
        return "no"
    rivals = [name for name in (BOOSTING, BOOSTING_NEIGHBOURS) if _has(row, name)]
    return _all_of(*(gain(row, MODEL, name).finding for name in rivals))


def _all_of(*findings: Finding) -> Finding:
    return min(findings, key=WEAKEST_FIRST.index)


def _has(row: Row, prefix: str) -> bool:
    return not math.isnan(row.mean(f"{prefix}/{row.main_metric}"))


def _has_features(row: Row) -> bool:
    return all(run.result.comparison.has_features for run in row.runs.values() if run.result.comparison is not None)


def _model(row: Row) -> str:
    return "the GNN" if _has(row, SHUFFLED_GRAPH) else "the neural network"


def _verdict(row: Row) -> str:
    model = _model(row)
    worth = model_is_worth_it(row)
    about_model = {
        "yes": f"{model} is worth it",
        "no": f"{model} is not worth it",
        "no sign": f"there is no sign that {model} is worth it",
        "unknown": f"{_too_little(row)} to tell whether {model} is worth it",
    }[worth]
    if not _has(row, BOOSTING_NEIGHBOURS) and not _has(row, SHUFFLED_GRAPH):
        return f"there is no graph, and {about_model}"

    helps = graph_helps(row)
    if helps == worth == "unknown":
        return f"{_too_little(row)} to tell whether the graph helps or {model} is worth it"
    if helps == worth == "no sign":
        return f"there is no sign that the graph helps or that {model} is worth it"
    about_graph = {
        "yes": "the graph may help" if _rests_on_shuffling(row) else "the graph helps",
        "no": "the graph does not help",
        "no sign": "there is no sign that the graph helps",
        "unknown": f"{_too_little(row)} to tell whether the graph helps",
    }[helps]
    agree = "yes" not in (helps, worth) or helps == worth
    return f"{about_graph}, {'and' if agree else 'but'} {about_model}"


def _too_little(row: Row) -> str:
    split = next(iter(row.runs.values())).result.split
    items = "the test items" if split is None else counted(split.test, "test item")
    if len(row.runs) > 1:
        return f"{len(row.runs)} runs on {items} are too few"
    return f"{items} {'is' if split is not None and split.test == 1 else 'are'} too few"


def _scores(row: Row) -> str:
    metric = row.main_metric

    def score_of(prefix: str) -> str:
        return number(row.mean(f"{prefix}/{metric}"))

    others = []
    if _has(row, BOOSTING_NEIGHBOURS):
        with_graph = "with neighbour means" if row.score.history is None else "on each example's past"
        others.append(f"{score_of(BOOSTING_NEIGHBOURS)} for boosting {with_graph}")
    without_graph = "boosting on the features alone" if _has_features(row) else "a guess, since there are no features"
    others.append(f"{score_of(BOOSTING)} for {without_graph}")
    subject = f"the mean test {metric}" if len(row.runs) > 1 else f"test {metric}"
    if row.score.history is not None:
        subject += f" with a {row.score.history} history"
    return f"{subject} is {score_of(MODEL)} for {_model(row)}, against {' and '.join(others)}"
