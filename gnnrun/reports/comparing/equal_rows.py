"""Why two settings have the same scores, which otherwise looks as if an option had been ignored."""

from collections import defaultdict

from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.rows import Row
from gnnrun.store.config import Config
from gnnrun.store.spelling import spell

SAME_OPERATOR = "normalization=mean and normalization=symmetric are the same operator"


def explain_equal_rows(panels: list[Panel]) -> list[str]:
    """Where all nodes have the degree d, both D⁻¹ A and D^-½ A D^-½ are A/d."""
    sentences = []
    for panel in panels:
        for mean, symmetric in _normalization_pairs(panel.scored):
            if _is_regular(mean.config):
                k = mean.config.graph.options["k"]
                sentences.append(
                    f"{SAME_OPERATOR} here, since graph=knn gives every node {k} neighbours. "
                    "Add graph.directed=false to let the numbers of neighbours differ."
                )
            elif _trained_alike(mean, symmetric):
                sentences.append(
                    f"{SAME_OPERATOR} where linked nodes have equally many neighbours, so their rows agree."
                )
    return list(dict.fromkeys(sentences))


def _normalization_pairs(rows: list[Row]) -> list[tuple[Row, Row]]:
    by_other_options: dict[str, dict[str | None, Row]] = defaultdict(dict)
    for row in rows:
        others = {key: value for key, value in row.setting.items() if key != "normalization"}
        by_other_options[spell(others)][row.setting.get("normalization")] = row
    return [
        (alike["mean"], alike["symmetric"])
        for alike in by_other_options.values()
        if {"mean", "symmetric"} <= set(alike)
    ]


def _is_regular(config: Config) -> bool:
    """Whether each node hears from k others. Dropping edges, or holding them out, makes the degrees differ."""
    is_knn = config.graph.choice == "knn" and config.graph.options.get("directed") is True
    keeps_its_edges = config.task.choice == "node" and not config.drop_edge
    return is_knn and keeps_its_edges and "k" in config.graph.options


def _trained_alike(first: Row, second: Row) -> bool:
    """Scores on a small test part can be equal by chance, but the embeddings' MAD is not."""
    score = f"test/{first.main_metric}"
    has_equal_scores = first.by_repeat(score) == second.by_repeat(score)
    return has_equal_scores and first.mean("mad") > 0.1 and abs(first.mean("mad") - second.mean("mad")) < 1e-5
