"""The errors that users see without a traceback, and helpers that word them."""

import difflib
from collections.abc import Iterable, Sequence

MOST_CHOICES_SHOWN = 30


class InputError(Exception):
    """A bad option, or bad or missing data. The command ends with exit status 2.

    It takes any number of problems, so that a user can fix them all at once. Each names its cause and its fix.
    """

    def __init__(self, *problems: str) -> None:
        distinct = dict.fromkeys(problems)  # The jobs of a sweep often have the same problem.
        super().__init__(*distinct)

    def __str__(self) -> str:
        return "\n".join(self.args)


class TrainingError(Exception):
    """A run cannot go on, for a reason that the message explains."""


class RunWarning(UserWarning):
    """What a command would print as a warning, for those who use a run from Python."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first `most` names, and how many are left out: `a, b and 3 more`."""
    texts = [str(name) for name in names]
    shown = ", ".join(texts[:most])
    if len(texts) <= most:
        return shown
    return f"{shown} and {len(texts) - most:,} more"


def suggest(word: str, choices: Sequence[str]) -> str:
    """A sentence for somebody who typed `word` in place of one of `choices`: the nearest one, or else all of them."""
    if not choices:
        return "There are none."
    nearest = _nearest(word, choices)
    if nearest is None:
        return f"Choose from: {listing(choices, MOST_CHOICES_SHOWN)}."
    return f"Did you mean {nearest}?"


def counted(number: int, noun: str) -> str:
    """The number with its noun: `1 class`, `1,200 classes`."""
    if number == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{ending}"


def _nearest(word: str, choices: Sequence[str]) -> str | None:
    """In any letter case. Swapped letters are the likeliest slip, so a choice with the same letters comes first."""
    word = word.lower()
    by_lower_case = {choice.lower(): choice for choice in choices}
    near = difflib.get_close_matches(word, by_lower_case)
    if not near:
        return None
    for name in near:
        if sorted(name) == sorted(word):
            return by_lower_case[name]
    return by_lower_case[near[0]]
