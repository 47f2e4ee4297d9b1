"""The sentence that says how good the lists of `gnnrun predict --top` are."""

import math

from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.numbers import number

RECALL = "recall_at_20"
RIVALS = {"popularity": "the most popular", "ease": "EASE"}
ALIKE = 0.03
"""Recalls that differ by less than this share are not told apart."""


def how_good_are_the_lists(panel: Panel, is_one_of_several: bool) -> str:
    """Of the setting that is best on validation. Empty unless it offers such lists."""
    row = panel.best
    if row is None:
        return ""
    own = row.mean(f"test/{RECALL}")
    rivals = {name: row.mean(f"{prefix}/{RECALL}") for prefix, name in RIVALS.items()}
    rivals = {name: recall for name, recall in rivals.items() if not math.isnan(recall)}
    if math.isnan(own) or not rivals:
        return ""
    scope = [f"on {panel.name}"] if is_one_of_several else []
    if len(panel.scored) > 1:
        scope.append(f"with {panel.label(row)}")
    against = " and ".join(f"{number(recall)} for {name}" for name, recall in rivals.items())
    sentence = f"the best 20 that `predict --top` proposes have a test {RECALL} of {number(own)}, against {against}."
    if scope:
        sentence = f"{' '.join(scope)}, {sentence}"
    popular = rivals[RIVALS["popularity"]]
    if own < (1 + ALIKE) * popular:
        how = "worse than" if own < (1 - ALIKE) * popular else "no better than"
        sentence += f" So they are {how} offering everyone the most popular."
        if row.main_metric in ("rmse", "mae"):
            sentence += " To rank items, train with task=recommend."
    elif own < (1 - ALIKE) * rivals.get(RIVALS["ease"], 0):
        sentence += " So EASE, which is a linear model, ranks better."
    return sentence[0].upper() + sentence[1:]
