"""What the header of an edge table says: which columns are the ends, and whether they hold one set of nodes or two."""

from gnnrun.data.table import Table, fold, words
from gnnrun.data.tool_exports import id_space, tool_column

SOURCES, TARGETS = ("source", "src", "from", "head"), ("target", "dst", "to", "tail")
ROLES = (
    ({*SOURCES, "orig", "origin", "sender"}, {*TARGETS, "dest", "destination", "tgt", "receiver", "recipient"}),
    ({"start"}, {"end"}),
    ({"citing"}, {"cited"}),
    ({"follower"}, {"followee", "followed", "following"}),
    ({"payer"}, {"payee"}),
    ({"caller"}, {"callee"}),
    ({"parent"}, {"child"}),
    ({"subject"}, {"object"}),
)
ID_WORDS = frozenset({"id", "ids", "idx", "index", "key", "node", "nodeid", "vertex", "name", "no", "token"})
NO_END = frozenset(
    {"time", "timestamp", "date", "datetime", "type", "label", "relation", "interaction", "weight", "split", "port"}
)
OF_THE_EDGE = frozenset({"", "edge", "link", "row", "unnamed", "suid", "transaction", "tx", "relationship"})
ACTORS = frozenset(
    {"user", "userid", "uid", "customer", "client", "author", "student", "member", "patient", "reader", "actor"}
    | {"player", "person", "visitor", "session", "drug"}
)
THINGS = frozenset(
    {"item", "itemid", "iid", "product", "movie", "movieid", "film", "book", "song", "track", "artist", "paper", "sku"}
    | {"article", "course", "game", "business", "merchant", "shop", "store", "video", "post", "disease", "gene"}
)
PEERS = frozenset(
    {"friend", "neighbor", "neighbour", "contact", "peer", "partner", "other", "manager", "boss", "referrer"}
    | {"coauthor", "mentor", "next", "previous", "reference", "u", "v", "a", "b", "i", "j", "x", "y", "left", "right"}
    | {"first", "second", "one", "two", "row", "col"}
    | {word for pair in ROLES for role in pair for word in role}
)


def named_ends(table: Table) -> tuple[str, str] | None:
    """The columns whose names make them source and target: `from_id` and `to_id`, `nameOrig` and `nameDest`."""
    marked = tool_column(table, "source"), tool_column(table, "target")
    usual = table.find(*SOURCES), table.find(*TARGETS)
    by_role = ((_with_role(table, first), _with_role(table, second)) for first, second in ROLES)
    for source, target in (marked, usual, *by_role):
        if source and target and source != target:
            return source, target
    return None


def could_be_an_end(table: Table, column: str) -> bool:
    """False for the row's own id, a time, a type and the like."""
    name = words(column)
    if not table.has_header:
        return True
    about = " ".join(word for word in name if word not in ("id", "index", "no"))
    counts_rows = about in OF_THE_EDGE and not any(letter.isdigit() for letter in column.removeprefix("Unnamed: 0"))
    return not (counts_rows and table[column].is_unique) and not NO_END.intersection(name)


def kind_of(column: str) -> str:
    """What a column's ids are ids of: `user` for `user_id`, and for `:START_ID(User)`."""
    if space := id_space(column):
        return fold(space)
    return " ".join(word for word in words(column) if word not in ID_WORDS)


def names_two_sets(source: str, target: str) -> bool | None:
    """True for `user_id` and `item_id`, False for `user_id` and `friend_id`, and None if the names do not tell."""
    first, second = set(kind_of(source).split()), set(kind_of(target).split())
    if (first & ACTORS and second & THINGS) or (first & THINGS and second & ACTORS):
        return not first & second
    if not first or not second or first & second or (first | second) & PEERS:
        return False
    return None


def _with_role(table: Table, role: set[str]) -> str | None:
    """Of `source_id`, `source_name` and `source_type`, the first."""
    found = [column for column in table.columns if role.intersection(words(column)) and could_be_an_end(table, column)]
    if role & {"start", "end"}:  # Alone, these are more often times.
        found = [column for column in found if len(words(column)) > 1]
    return min(found, key=lambda column: ("id" not in words(column), len(words(column)), column), default=None)
