"""Sampling what some nodes could know at some moments.

Two examples may meet the same node at different moments, and it must then have different neighbours. So each seed
gets a tree of its own, in which a node that is reached twice is there twice.
"""

from typing import Literal, NamedTuple

import numpy as np

from gnnrun.data.arrays import ranges
from gnnrun.data.leaks.hashing import mixed
from gnnrun.errors import InputError
from gnnrun.graphs.history.columns import NOTHING
from gnnrun.graphs.history.ledger import Slices
from gnnrun.graphs.history.timeline import Relation, Timeline

Neighbours = Literal["latest", "random"]
MOST_NODES = 4_000_000


class Draw(NamedTuple):
    """How neighbours are drawn: up to `fanout` along each relation, at each of `depth` hops."""

    depth: int
    fanout: int
    neighbours: Neighbours
    salt: int = 0
    """A random draw follows from this, the moment, and the number to draw from. No other example affects it."""


class Level(NamedTuple):
    """Nodes of the trees. Each array has an entry for each."""

    node: np.ndarray
    seed: np.ndarray
    parent: np.ndarray
    """Its place among all the nodes of the trees."""
    relation: np.ndarray
    """By which it was reached, as the next three."""
    link: np.ndarray
    is_backwards: np.ndarray
    time: np.ndarray


class Trees(NamedTuple):
    nodes: Level
    """Hop by hop, with the seeds first."""
    hops: list[int]
    """How many lie within 0, 1, 2... hops."""
    counts: np.ndarray
    """[nodes before the last hop, relations]: how many earlier neighbours each has, drawn or not."""


def grow_trees(timeline: Timeline, seeds: np.ndarray, now: np.ndarray, ticks: np.ndarray, draw: Draw) -> Trees:
    """Each seed's tree has only what is earlier than its tick."""
    nothing = np.full(len(seeds), NOTHING)
    is_backwards = np.zeros(len(seeds), dtype=bool)
    levels = [Level(seeds, np.arange(len(seeds)), nothing, nothing, nothing, is_backwards, timeline.node_time[seeds])]
    hops = [len(seeds)]
    counts = [np.empty((0, len(timeline.relations)), dtype=np.int64)]
    luck = mixed(now) + np.uint64(draw.salt)
    for _ in range(draw.depth if timeline.relations else 0):
        frontier = levels[-1]
        first_place = hops[-1] - len(frontier.node)
        seen = [relation.ledger.before(frontier.node, ticks[frontier.seed]) for relation in timeline.relations.values()]
        counts.append(np.stack([slices.count for slices in seen], axis=1))
        _require_room(hops[-1] + counts[-1].clip(max=draw.fanout).sum())
        children = []
        for code, (relation, slices) in enumerate(zip(timeline.relations.values(), seen, strict=True)):
            parent, place = _draw(relation, slices, luck[frontier.seed], draw)
            goes_on = relation.link[place] != frontier.link[parent]  # Walking back would tell nothing new.
            parent, place = parent[goes_on], place[goes_on]
            children.append(
                Level(
                    node=relation.neighbour[place],
                    seed=frontier.seed[parent],
                    parent=first_place + parent,
                    relation=np.full(len(place), code),
                    link=relation.link[place],
                    is_backwards=relation.is_backwards[place],
                    time=relation.time[place],
                )
            )
        levels.append(_joined(children))
        hops.append(hops[-1] + len(levels[-1].node))
    return Trees(_joined(levels), hops, np.concatenate(counts))


def _draw(relation: Relation, seen: Slices, luck: np.ndarray, draw: Draw) -> tuple[np.ndarray, np.ndarray]:
    """For each neighbour that is drawn: whose it is, and its place in the relation."""
    taken = seen.count.clip(max=draw.fanout)
    owner = np.arange(len(taken)).repeat(taken)
    if draw.neighbours == "latest" and relation.has_times:
        return owner, ranges(seen.stop - taken, taken)
    # Evenly spaced from a random start: each is equally likely, and none comes twice.
    start = (mixed(luck + seen.count.astype(np.uint64)) % seen.count.clip(1).astype(np.uint64)).astype(np.int64)
    steps = (ranges(0, taken) * seen.count[owner] + start[owner]) // taken[owner]
    return owner, seen.start[owner] + steps


def _joined(levels: list[Level]) -> Level:
    return Level(*(np.concatenate(arrays) for arrays in zip(*levels, strict=True)))


def _require_room(num_nodes: int) -> None:
    if num_nodes > MOST_NODES:
        raise InputError(
            f"One batch would have more than {MOST_NODES:,} sampled nodes, which is the limit. Each layer multiplies "
            "them, so lower layers, trainer.fanout or trainer.batch_size."
        )
