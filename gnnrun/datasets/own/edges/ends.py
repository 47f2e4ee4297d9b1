"""Which columns of an edge table are the ends, and whether they hold one set of nodes or two."""

import itertools
from dataclasses import replace

import pandas as pd

from gnnrun.data.sides import FEWEST_EDGES
from gnnrun.datasets.own.edges.tool_exports import id_space, tool_column
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.table import Table, fold, words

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
    {"time", "timestamp", "date", "datetime", "year", "type", "label", "relation", "interaction", "split", "port"}
    | {"weight", "count", "amount", "score", "rating", "price", "distance", "cost"}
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
RELATIVES = frozenset(
    {"friend", "neighbor", "neighbour", "contact", "peer", "partner", "other", "manager", "boss", "referrer", "parent"}
    | {"coauthor", "mentor", "next", "previous", "reference", "child", "follower", "followee", "following", "follows"}
)
"""Words for a node of the same kind as the one in the other column."""
PEERS = frozenset(
    RELATIVES
    | {"u", "v", "a", "b", "i", "j", "x", "y", "left", "right", "first", "second", "one", "two", "row", "col"}
    | {word for pair in ROLES for role in pair for word in role}
)
SAMPLED_ROWS = 5000
FEWEST_IDS = 4
SHARED_IDS = 0.3
"""The share of the smaller column's ids that the other has too, if they are ids of one set of nodes."""


def guess_ends(table: Table, columns: list[str]) -> tuple[str, str]:
    """The source and the target among two or more `columns`. Each rule in turn may single out one pair."""
    if len(columns) > 2:
        sample = table.take(slice(None, None, 1 + len(table) // SAMPLED_ROWS))
        plausible = [column for column in columns if could_be_an_end(table, column) and _holds_ids(sample, column)]
        varied = [column for column in plausible if sample[column].nunique() >= min(FEWEST_IDS, len(sample) / 5)]
        named = named_ends(table)
        if named and set(named) <= set(plausible) and (set(named) <= set(varied) or len(varied) <= 2):
            return named
        columns = next((found for found in (varied, plausible) if len(found) >= 2), columns)
        columns = _only_pair(sample, columns) if len(columns) > 2 else columns
    first, second = columns
    is_backwards = named_ends(table) == (second, first) or fold(first) in TARGETS or fold(second) in SOURCES
    return (second, first) if is_backwards else (first, second)


def _only_pair(sample: Table, columns: list[str]) -> list[str]:
    columns = columns[:20]
    ids = {column: set(sample[column]) for column in columns}

    def are_marked_as_ids(first: str, second: str) -> bool:
        return "id" in words(first) and "id" in words(second)

    def name_two_sets(first: str, second: str) -> bool:
        return names_two_sets(first, second) is True

    def share_their_ids(first: str, second: str) -> bool:
        return len(ids[first] & ids[second]) >= SHARED_IDS * min(len(ids[first]), len(ids[second]))

    def are_named_alike(first: str, second: str) -> bool:
        return share_their_ids(first, second) and names_two_sets(first, second) is False

    pairs = list(itertools.combinations(columns, 2))
    rules = (are_marked_as_ids, name_two_sets, are_named_alike, share_their_ids) if sample.has_header else ()
    for rule in rules:
        pairs = [pair for pair in pairs if rule(*pair)] or pairs
    if len(pairs) == 1:
        return list(pairs[0])
    if not sample.has_header:  # Such a file starts with the ends, unless a relation stands between them.
        first, second, third = columns[:3]
        has_relation = share_their_ids(first, third) and not share_their_ids(first, second)
        return [first, third if has_relation and not sample[third].str.isdecimal().all() else second]
    raise InputError(
        f"{sample.path.name}: which of {listing(columns, 6)} are the ends of an edge? Name them with dataset.source "
        "and dataset.target."
    )


def _holds_ids(sample: Table, column: str) -> bool:
    """Not dates, fractions or blanks."""
    text = sample[column]
    has_fractions = text.str.fullmatch(r"-?\d*[.,]\d*[1-9]\d*").mean() > 0.5
    return not (has_fractions or (text == "").mean() > 0.5 or cells.looks_like_dates(sample, column))


def with_whole_ids(table: Table, ends: tuple[str, str], known: pd.Series | None) -> Table:
    """pandas writes 44 as 44.0 in a column that once held a blank. That is node 44, unless a node is called 44.0."""
    for column, other in (ends, ends[::-1]):
        text = table[column]
        if len(text) and text.iloc[0].endswith(".0") and text.str.fullmatch(r"-?\d+\.0").all():
            rivals = table[other] if known is None else known
            if not rivals.head(SAMPLED_ROWS).str.endswith(".0").any():
                table = table.with_column(column, text.str.removesuffix(".0"))
    return table


def without_line_of_sizes(table: Table) -> Table:
    """A list of edges may start with the numbers of nodes and edges, which would pass for an edge."""
    if table.has_header or len(table.columns) != 2 or len(table) < FEWEST_EDGES:
        return table
    nodes, edges = table.cells.iloc[0]
    rest = table.take(slice(1, None))
    if (
        edges != str(len(rest))
        or not nodes.isdecimal()
        or pd.concat(map(rest.cells.get, rest.columns)).nunique() > int(nodes)
    ):
        return table
    return replace(rest, notes=(*table.notes, f"Skipped the line of sizes at the top of {table.path.name}."))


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
    if not first & second and ((first & ACTORS and second & THINGS) or (first & THINGS and second & ACTORS)):
        return True
    if first <= RELATIVES or second <= RELATIVES or first ^ second <= PEERS:
        return False
    return None


def _with_role(table: Table, role: set[str]) -> str | None:
    """Of `source_id`, `source_name` and `source_type`, the first."""
    found = [column for column in table.columns if role.intersection(words(column)) and could_be_an_end(table, column)]
    if role & {"start", "end"}:  # Alone, these are more often times.
        found = [column for column in found if len(words(column)) > 1]
    return min(found, key=lambda column: ("id" not in words(column), len(words(column)), column), default=None)
