"""The errors that users see without a traceback, and helpers that word them."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(Exception):
    """A bad option, or bad or missing data. Each problem names its cause and its fix."""

    def __init__(self, *problems: str) -> None:
        super().__init__(*dict.fromkeys(problems))

    def __str__(self) -> str:
        return "\n".join(self.args)


class TrainingError(Exception):
    """A run cannot go on, for a reason that the message explains."""


def listing(names: Iterable[object], most: int = 12) -> str:
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggest(word: str, choices: Sequence[str]) -> str:
    """The nearest valid name, or else the valid names."""
    by_lower = {choice.lower(): choice for choice in choices}
    if near := difflib.get_close_matches(word.lower(), by_lower):
        swapped = [name for name in near if sorted(name) == sorted(word.lower())]
        return f"Did you mean {by_lower[(swapped or near)[0]]}?"
    return f"Choose from: {listing(choices, 30)}." if choices else "There are none."


def counted(number: int, noun: str) -> str:
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun if number == 1 else plural}"
