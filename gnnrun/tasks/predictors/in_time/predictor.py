"""What the predictors on a history share: from examples to batches, and from those to outputs."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.blocks import side_by_side
from gnnrun.data.gpu.sending import send_together
from gnnrun.data.graph import Graph
from gnnrun.data.history import History, spell_times
from gnnrun.data.records import Record
from gnnrun.errors import InputError
from gnnrun.graphs.batching.order import in_batches, spread_sample
from gnnrun.graphs.history.columns import NOTHING
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.past import Past
from gnnrun.graphs.history.trees import Draw, Neighbours, Trees
from gnnrun.graphs.preprocessors.history import HistoryPreprocessor
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.examples import Asked, ExampleHead
from gnnrun.models.model import Model, Output, Shape
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.predictor import Predictor

EXAMPLES_IN_A_SPECIMEN = 64


@dataclass(frozen=True, eq=False)
class HistoryData:
    past: Past
    examples: Examples


def as_history(record: Record) -> History:
    if not isinstance(record, History):
        raise InputError(
            "This task needs data with times. Give your file a column of them, and name it with dataset.time=COLUMN."
        )
    return record


def hops_of(encoder: Encoder) -> int:
    if not encoder.capabilities.reads_edges:
        return 0
    assert encoder.capabilities.reach is not None, "a run refuses an encoder without a limit"
    return encoder.capabilities.reach


@dataclass(frozen=True, eq=False, kw_only=True)
class HistoryPredictor(Predictor[HistoryData]):
    preprocessor: HistoryPreprocessor
    fanout: int
    neighbours: Neighbours
    batch_size: int
    head_dropout: float

    num_ends: ClassVar[int] = 2

    @classmethod
    @abstractmethod
    def examples_of(cls, history: History) -> Examples:
        """All that the history holds, each with a rolling view of the past."""

    @property
    @abstractmethod
    def num_outputs(self) -> int: ...

    def prepare(self, record: Record) -> HistoryData:
        history = as_history(record)
        return HistoryData(self.preprocessor.transform(history), self.examples_of(history))

    def example(self, data: HistoryData, hops: int = 1) -> Graph:
        chosen = spread_sample(np.arange(len(data.examples)), EXAMPLES_IN_A_SPECIMEN)
        return data.past.seen_by(data.examples.take(chosen), self.draw(hops)).graph.to(self.device)

    def shape_of(self, data: HistoryData) -> Shape:
        num_inputs = len(data.past.own_names) + len(data.past.summary_names)
        # The number of nodes is that of one batch, and no weight depends on it.
        return replace(super().shape_of(data), nodes=0, directed=data.past.state.directed, edge_inputs=num_inputs)

    def make_head(self, shape: Shape) -> ExampleHead:
        return ExampleHead(
            self.width, self.num_outputs, shape.edge_inputs, self.num_ends, shape.directed, self.head_dropout
        )

    def notes(self, data: HistoryData) -> list[str]:
        return self.preprocessor.notes(data.past.history)

    def draw(self, hops: int, salt: int = 0) -> Draw:
        return Draw(hops, self.fanout, self.neighbours, salt)

    def batch(self, past: Past, examples: Examples, draw: Draw) -> tuple[Graph, Asked]:
        seen = past.seen_by(examples, draw)
        return seen.graph.to(self.device), self.ask(past, examples, seen.ends)

    def ask(self, past: Past, examples: Examples, ends: np.ndarray) -> Asked:
        """`ends` are the rows of the examples' nodes among some embeddings."""
        inputs = np.hstack([past.own(examples), past.summary(examples)])
        return Asked(*send_together([ends, inputs], self.device))

    def apply(self, model: Model, past: Past, examples: Examples, hops: int, embeds: bool = False) -> Output:
        """A batch at a time. Unless it `embeds`, the embeddings have no columns."""
        values = torch.empty(len(examples), self.num_outputs, device=self.device)
        embeddings = torch.empty(len(examples), self.width if embeds else 0)
        in_time = np.argsort(examples.time, kind="stable")  # Examples of one moment may share their trees.
        for chosen in in_batches(in_time, self.batch_size) if len(examples) else []:
            output = model(*self.batch(past, examples.take(chosen), self.draw(hops)))
            values[chosen] = output.values.float()
            if embeds:
                embeddings[chosen] = output.embeddings.float().cpu()
        return Output(values, embeddings)

    def next_moment(self, past: Past) -> float:
        """Just after all that the history holds."""
        return max(past.timeline.last_moment + past.state.ages.step, past.timeline.all_known_from)

    def embed_nodes(
        self, encoder: Encoder, past: Past, chosen: np.ndarray | None = None, moment: float | None = None
    ) -> Tensor:
        """[nodes, width]. By default they are all nodes, as of the `next_moment`."""
        chosen = np.arange(past.timeline.num_nodes) if chosen is None else chosen
        moment = self.next_moment(past) if moment is None else moment
        embeddings = []
        for nodes in in_batches(chosen, self.batch_size):
            now = np.full(len(nodes), moment)
            examples = Examples(ends=nodes[None], time=now, now=now, own=np.full(len(nodes), NOTHING))
            graph = past.seen_by(examples, self.draw(hops_of(encoder))).graph.to(self.device)
            embeddings.append(encoder(graph).output[: len(nodes)].float())
        return torch.cat(embeddings)

    @abstractmethod
    def outcome(self, output: Tensor) -> Outcome: ...

    def target_for(self, model: Model, past: Past, example: Examples) -> ExplanationTarget:
        """For one example. The head's inputs become further features of its first node, so that masks reach them."""
        seen = past.seen_by(example, self.draw(hops_of(model.encoder)))
        asked = self.ask(past, example, seen.ends)
        graph = seen.graph.to(self.device)
        first = int(seen.ends[0, 0])
        of_head = asked.inputs.new_zeros(graph.num_nodes, asked.inputs.shape[1])
        of_head[first] = asked.inputs[0]
        width = graph.x.shape[1]

        def output(masked: Graph) -> Tensor:
            x = masked.x
            return model(masked.with_features(x[:, :width]), Asked(asked.ends, x[[first], width:])).values[0]

        return ExplanationTarget(
            graph=graph.with_features(side_by_side([graph.x.to_dense(), of_head])),
            node_names=_node_names(past.history, seen.trees),
            feature_names=[*past.feature_names, *past.own_names, *past.summary_names],
            output=output,
            outcome=self.outcome,
            focus=sorted(set(seen.ends.ravel().tolist())),
        )


def _node_names(history: History, trees: Trees) -> list[str]:
    """A node may be in a tree many times, so it is named with the time from which it could be reached."""
    nodes = trees.nodes
    names = history.network.ids[nodes.node]
    has_time = np.isfinite(nodes.time) & (nodes.parent != NOTHING)
    names[has_time] += " (" + spell_times(nodes.time[has_time], history.dated) + ")"
    return names.tolist()
