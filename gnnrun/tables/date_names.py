"""What the name of a column of dates says about them."""

from gnnrun.tables.table import words

LATEST_WORDS = frozenset({"latest", "recent", "updated", "modified", "changed"})
ENDING_STEMS = ("close", "cancel", "churn", "delet", "deactiv", "terminat", "expir", "retire", "died", "death")
ENDING_WORDS = frozenset({"end", "ended", "left", "exit", "until"})
LIFE_STEMS = ("birth", "signup", "join", "regist", "release", "founded")
LIFE_WORDS = frozenset({"dob", "born", "since"})


def names_the_latest(column: str) -> bool:
    """As `last_order_at`, `lastlogin` and `updated` do."""
    return any(word in LATEST_WORDS or word.startswith("last") for word in words(column))


def names_an_ending(column: str) -> bool:
    """As `closed_on` does."""
    return any(word in ENDING_WORDS or word.startswith(ENDING_STEMS) for word in words(column))


def names_a_beginning(column: str) -> bool:
    """As `birthday` and `release_date` do. Such a date is about a person or a thing, and not about an event."""
    return any(word in LIFE_WORDS or word.startswith(LIFE_STEMS) for word in words(column))
