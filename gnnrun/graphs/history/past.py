"""A history, ready to be asked what any example could know: as a graph for the encoder, and as a row for the head."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from gnnrun.data.features.blocks import Block, Matrix, as_matrix, dense_side_by_side, side_by_side
from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.data.history import History
from gnnrun.graphs.history.ages import log_count
from gnnrun.graphs.history.columns import NOTHING, Group
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.history.summary import Summary
from gnnrun.graphs.history.timeline import Timeline
from gnnrun.graphs.history.trees import Draw, Trees, grow_trees
from gnnrun.graphs.numbering import numbered_as_trained
from gnnrun.tables.columns.cycles import cycle_names, on_circles


class Seen(NamedTuple):
    """What some examples see."""

    graph: Graph
    ends: np.ndarray
    """[1 or 2, examples]: where their nodes are in `graph`."""
    trees: Trees


class Past:
    def __init__(self, history: History, timeline: Timeline, groups: dict[str, Group], state: HistoryState) -> None:
        self.history = history
        self.timeline = timeline
        self.state = state
        self._groups = groups
        network = history.network
        self._node_type = self._link_type = None
        if network.node_type is not None:
            names = network.node_type_names
            self._node_type = numbered_as_trained(network.node_type, names, state.node_types, "node type")
        if network.links is not None and network.links.type is not None:
            names = network.links.type_names
            self._link_type = numbered_as_trained(network.links.type, names, state.link_types, "edge type")

    # For the encoder

    @property
    def feature_names(self) -> list[str]:
        """Of `graph.x`. A node of a tree has the features of the link that led to it too, so any layer reads those."""
        state = self.state
        names = [name for group in state.graph_groups for name in state.groups[group].names]
        names += ["age", *(f"reached {relation}" for relation in state.relations)]
        return names + [f"{relation}: count" for relation in state.relations]

    def seen_by(self, examples: Examples, draw: Draw) -> Seen:
        trees, ends = self.trees_of(examples, draw)
        now = np.empty(trees.hops[0])
        now[ends] = examples.now
        shown = self._shown(trees.nodes.node[: len(now)], now, examples.is_own_time)
        return Seen(self._graph(trees, shown, now), ends, trees)

    def trees_of(self, examples: Examples, draw: Draw) -> tuple[Trees, np.ndarray]:
        """Also which seeds the examples' ends are. Those that ask about one node at one moment share its tree."""
        moments, moment = np.unique(examples.now, return_inverse=True)
        keys, ends = np.unique(examples.ends * len(moments) + moment, return_inverse=True)
        seeds, moment = np.divmod(keys, len(moments))
        now = moments[moment]
        ticks = self._ticks(self._shown(seeds, now, examples.is_own_time), now)
        return grow_trees(self.timeline, seeds, now, ticks, draw), ends.reshape(examples.ends.shape)

    def _graph(self, trees: Trees, shown: np.ndarray, now_of_seed: np.ndarray) -> Graph:
        nodes = trees.nodes
        num_nodes, num_seeds = len(nodes.node), len(shown)
        now = now_of_seed[nodes.seed]
        age = now - nodes.time
        age[:num_seeds][shown == NOTHING] = np.inf
        age = self.state.ages(age)

        num_relations = len(self.state.relations)
        of_walk = np.zeros((num_nodes, 1 + 2 * num_relations), dtype=np.float32)
        of_walk[:, 0] = age
        of_walk[np.arange(num_seeds, num_nodes), 1 + nodes.relation[num_seeds:]] = 1
        of_walk[: len(trees.counts), 1 + num_relations :] = log_count(trees.counts)
        x = side_by_side([*self._blocks(trees, shown, now), torch.from_numpy(of_walk)])

        edge_type, num_edge_types = self._edge_types(trees, num_seeds)
        hops = tuple((size, size - num_seeds) for size in trees.hops)
        return Graph(
            x=x,
            edge_index=torch.from_numpy(np.stack([np.arange(num_seeds, num_nodes), nodes.parent[num_seeds:]])),
            edge_attr=torch.from_numpy(age[num_seeds:, None]),
            edge_type=torch.from_numpy(edge_type),
            num_relations=num_edge_types,
            node_type=None if self._node_type is None else torch.from_numpy(self._node_type[nodes.node]),
            num_node_types=len(self.state.node_types),
            sampled=SampledFrom(_full_degrees(trees), hops),
        )

    def _blocks(self, trees: Trees, shown: np.ndarray, now: np.ndarray) -> list[Block]:
        neighbours = trees.nodes.node[len(shown) :]
        with_seeds = np.append(shown, neighbours)
        without_seeds = np.append(np.full(len(shown), NOTHING), neighbours)
        blocks: list[Block] = []
        for name in self.state.graph_groups:
            group = self._groups[name]
            if group.state.owner == "links":
                blocks += group.at(trees.nodes.link, now)
            else:
                blocks += group.at(without_seeds if group.state.is_outcome else with_seeds, now)
        return blocks

    def _edge_types(self, trees: Trees, num_seeds: int) -> tuple[np.ndarray, int]:
        """The link's type in each direction, or else the relation. Also how many there are."""
        nodes = trees.nodes
        if self._link_type is None:
            return nodes.relation[num_seeds:], len(self.state.relations)
        num_types = len(self.state.link_types)
        edge_type = self._link_type[nodes.link[num_seeds:]] + num_types * nodes.is_backwards[num_seeds:]
        return edge_type, 2 * num_types if self.state.directed else num_types

    def _shown(self, nodes: np.ndarray, now: np.ndarray, is_own_time: bool) -> np.ndarray:
        """The nodes that are asked about, with `NOTHING` for any that is not there yet."""
        return nodes if is_own_time else np.where(self.timeline.node_time[nodes] < now, nodes, NOTHING)

    def _ticks(self, shown: np.ndarray, now: np.ndarray) -> np.ndarray:
        """A link that has no time of its own is not there before both its ends are."""
        ticks = self.timeline.ticks(now)
        return np.where(shown == NOTHING, 0, ticks) if self.history.link_time is None else ticks

    # For the head, and for boosting

    @property
    def own_names(self) -> list[str]:
        names = [f"own {name}" for group in self.state.own_groups for name in self.state.groups[group].names]
        return names + cycle_names("time", self.state.cycles)

    def own(self, examples: Examples) -> np.ndarray:
        """[examples, own_names]: what comes with the question, such as the amount of a payment."""
        blocks = [
            block for name in self.state.own_groups for block in self._groups[name].at(examples.own, examples.now)
        ]
        return dense_side_by_side([*blocks, torch.from_numpy(on_circles(examples.time, self.state.cycles))]).numpy()

    def of_ends(self, examples: Examples) -> list[Matrix]:
        """The features of the nodes that are asked about, in blocks with a row for each example."""
        groups = [group for group in self._groups.values() if group.state.owner == "nodes"]
        blocks: list[Block] = []
        for nodes in examples.ends:
            shown = self._shown(nodes, examples.now, examples.is_own_time)
            for group in groups:
                if not group.state.is_outcome:
                    blocks += group.at(shown, examples.now)
        return [as_matrix(block) if isinstance(block, torch.Tensor) else block for block in blocks]

    def dates_of_ends(self, examples: Examples) -> tuple[list[str], np.ndarray]:
        """The columns of dates of the nodes that are asked about, and [examples, columns] whether each has passed."""
        groups = [
            group for group in self._groups.values() if group.state.owner == "nodes" and not group.state.is_outcome
        ]
        found = [
            item
            for nodes in examples.ends
            for group in groups
            for item in group.have_passed(nodes, examples.now).items()
        ]
        columns = np.array([passed for _, passed in found], dtype=np.float32).reshape(len(found), len(examples))
        return [f"{name} has passed" for name, _ in found], columns.T

    @property
    def summary_names(self) -> list[str]:
        state = self.state
        lasting = {name: group.lasting_names for name, group in state.groups.items()}
        ends, pairs = [""], []
        if state.of_pairs is not None:
            ends = ["source, ", "target, "] if state.directed else ["lower end, ", "higher end, "]
            pairs = ["source to target", "target to source"] if state.directed else ["between the two"]
        names = []
        for end in ends:
            for relation, summary in state.summaries.items():
                names += summary.names(f"{end}{relation}", lasting)
        for pair in pairs:
            assert state.of_pairs is not None
            names += state.of_pairs.names(pair, lasting)
        return [*names, "age of the history"] if names else []

    def summary(self, examples: Examples) -> np.ndarray:
        """[examples, summary_names]: counts, ages and means of each example's own past, with nothing sampled."""
        now = examples.now
        blocks = [self._summary_of_nodes(nodes, examples) for nodes in examples.ends]
        if self.state.of_pairs is not None:
            ticks = self.timeline.ticks(now)
            orders = [examples.ends, examples.ends[::-1]]
            if not self.state.directed:
                blocks = [np.minimum(*blocks), np.maximum(*blocks)]
                orders = orders[:1]
            blocks += [self._of_pairs.of(self.timeline.pair_before(ends, ticks), now) for ends in orders]
        if any(block.shape[1] for block in blocks):  # It is 0 unless the history is frozen.
            blocks.append(1 + self.state.ages(examples.time - now)[:, None] / 2)
        return np.concatenate(blocks, axis=1)

    def _summary_of_nodes(self, nodes: np.ndarray, examples: Examples) -> np.ndarray:
        ticks = self._ticks(self._shown(nodes, examples.now, examples.is_own_time), examples.now)
        blocks = [np.empty((len(nodes), 0), dtype=np.float32)]
        for name, summary in self._summaries.items():
            blocks.append(summary.of(self.timeline.relations[name].ledger.before(nodes, ticks), examples.now))
        return np.concatenate(blocks, axis=1)

    @cached_property
    def _summaries(self) -> dict[str, Summary]:
        relations = self.timeline.relations
        fitted = self.state.summaries.items()
        return {name: Summary(relations[name], state, self._groups, self.state.ages) for name, state in fitted}

    @cached_property
    def _of_pairs(self) -> Summary:
        assert self.state.of_pairs is not None
        return Summary(self.timeline.between_pairs, self.state.of_pairs, self._groups, self.state.ages)


def _full_degrees(trees: Trees) -> torch.Tensor:
    """As in `SampledFrom`, of the graph at each tree's moment. Those of the last hop are not looked up, and are 1."""
    degrees = np.zeros((len(trees.nodes.node), 5), dtype=np.float32)
    degrees[:, :4] = (1, 2, 1, 1)
    degrees[: len(trees.counts), :3] = trees.counts.sum(1, keepdims=True) + np.array([0, 1, 0])
    return torch.from_numpy(degrees)
