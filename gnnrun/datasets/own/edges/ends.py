"""What the names of columns say about the ends of an edge: which is which, and what they are ids of."""

from collections.abc import Collection
from typing import NamedTuple

from gnnrun.datasets.own.graph_files.tool_exports import id_space, tool_column
from gnnrun.tables.table import Table, fold, words

SOURCES = ("source", "src", "from", "head")
TARGETS = ("target", "dst", "to", "tail")
ROLE_WORDS = (
    ({*SOURCES, "orig", "origin", "sender"}, {*TARGETS, "dest", "destination", "tgt", "receiver", "recipient"}),
    ({"start"}, {"end"}),
    ({"citing"}, {"cited"}),
    ({"follower"}, {"followee", "followed", "following"}),
    ({"payer"}, {"payee"}),
    ({"caller"}, {"callee"}),
    ({"parent"}, {"child"}),
    ({"subject"}, {"object"}),
)
"""Words for a source, each with the words for the target that goes with it."""
ID_WORDS = frozenset({"id", "ids", "idx", "index", "key", "node", "nodeid", "vertex", "name", "no", "token"})
NO_END = frozenset(
    {"time", "timestamp", "date", "datetime", "year", "type", "label", "relation", "interaction", "split", "port"}
    | {"weight", "count", "amount", "score", "rating", "price", "distance", "cost"}
)
OF_THE_EDGE = frozenset({"", "edge", "link", "row", "unnamed", "suid", "transaction", "tx", "relationship"})
"""What a column such as `edge_id` counts: the rows themselves."""
ACTORS = frozenset(
    {"user", "userid", "uid", "customer", "client", "author", "student", "member", "patient", "reader", "actor"}
    | {"player", "person", "visitor", "session", "drug"}
)
THINGS = frozenset(
    {"item", "itemid", "iid", "product", "movie", "movieid", "film", "book", "song", "track", "artist", "paper", "sku"}
    | {"article", "course", "game", "business", "merchant", "shop", "store", "video", "post", "disease", "gene"}
)
RELATIVES = frozenset(
    {"friend", "neighbor", "neighbour", "contact", "peer", "partner", "other", "manager", "boss", "referrer", "parent"}
    | {"coauthor", "mentor", "next", "previous", "reference", "child", "follower", "followee", "following", "follows"}
)
"""Words for a node of the same kind as the one in the other column."""
PEERS = frozenset(
    RELATIVES
    | {"u", "v", "a", "b", "i", "j", "x", "y", "left", "right", "first", "second", "one", "two", "row", "col"}
    | {word for sources, targets in ROLE_WORDS for word in sources | targets}
)
"""Words that tell the two ends apart, and say nothing of their kind."""


class Ends(NamedTuple):
    """The two columns that name an edge's nodes."""

    source: str
    target: str


ROLES = Ends("source", "target")


def named_ends(table: Table) -> Ends | None:
    """The columns whose names make them source and target: `from_id` and `to_id`, `nameOrig` and `nameDest`."""
    marked = _as_ends(tool_column(table, "source"), tool_column(table, "target"))
    if marked is not None:
        return marked
    usual = _as_ends(table.find(*SOURCES), table.find(*TARGETS))
    if usual is not None:
        return usual
    for source_words, target_words in ROLE_WORDS:
        worded = _as_ends(_column_with_word(table, source_words), _column_with_word(table, target_words))
        if worded is not None:
            return worded
    return None


def could_be_an_end(table: Table, column: str) -> bool:
    """False for the row's own id, a time, a type and the like."""
    if not table.has_header:
        return True
    name = words(column)
    if NO_END.intersection(name):
        return False
    subject = " ".join(word for word in name if word not in ("id", "index", "no"))
    is_numbered = any(letter.isdigit() for letter in column.removeprefix("Unnamed: 0"))  # As `id1` beside `id2`.
    counts_rows = subject in OF_THE_EDGE and not is_numbered and table[column].is_unique
    return not counts_rows


def kind_of(column: str) -> str:
    """What a column's ids are ids of: `user` for `user_id`, and for `:START_ID(User)`."""
    space = id_space(column)
    if space:
        return fold(space)
    return " ".join(word for word in words(column) if word not in ID_WORDS)


def names_two_sets(source: str, target: str) -> bool | None:
    """True for `user_id` and `item_id`, False for `user_id` and `friend_id`, and None if the names do not tell."""
    first = set(kind_of(source).split())
    second = set(kind_of(target).split())
    if first.isdisjoint(second) and (_is_actor_and_thing(first, second) or _is_actor_and_thing(second, first)):
        return True
    differing = first.symmetric_difference(second)
    if first <= RELATIVES or second <= RELATIVES or differing <= PEERS:
        return False
    return None


def _is_actor_and_thing(first: set[str], second: set[str]) -> bool:
    return not ACTORS.isdisjoint(first) and not THINGS.isdisjoint(second)


def _as_ends(source: str | None, target: str | None) -> Ends | None:
    if source is None or target is None or source == target:
        return None
    return Ends(source, target)


def _column_with_word(table: Table, role_words: Collection[str]) -> str | None:
    """Of `source_id`, `source_name` and `source_type`, the first."""
    candidates = []
    for column in table.columns:
        name = words(column)
        could_be_a_time = name in (["start"], ["end"])
        if any(word in role_words for word in name) and not could_be_a_time and could_be_an_end(table, column):
            candidates.append(column)
    return min(candidates, key=lambda column: ("id" not in words(column), len(words(column)), column), default=None)
