"""What the tasks that learn without labels share."""

import contextlib
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, Collection, Labels, Network
from gnnrun.errors import InputError
from gnnrun.graphs.batching.samples import GraphSamples, Samples
from gnnrun.graphs.preprocessors.network import NetworkGraphs
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.pooling import pool
from gnnrun.options import Count
from gnnrun.tasks.items import HELD_OUT_SKETCH, SEEN_SKETCH, in_batches, sample_hashes, shuffled_batches, spread_sample
from gnnrun.tasks.links.pairs import require_links, split_links, training_links
from gnnrun.tasks.network_hashes import NetworkHashes
from gnnrun.tasks.network_task import node_content_key
from gnnrun.tasks.node import node_label_copies, split_nodes, visible_nodes
from gnnrun.tasks.objectives.choice import choose_objective
from gnnrun.tasks.objectives.objective import PositiveClass
from gnnrun.tasks.task import Inputs, Metrics, Predictions, Task, Validation, in_file_order
from gnnrun.tasks.unlabelled.linear_probe import apply_probe, fit_probe

MOST_RAW_CELLS = 2e8


class UnlabelledTask(Task):
    """Trains on every node of a network, or every graph of a collection. The best epoch is the one with the lowest
    loss on one fixed draw of the task's randomness. Labels, if there are any, only score a linear probe afterwards.

    With `hold_out=links` the split is of links, as `task=link` makes it, and training sees only its training part.
    """

    score = "loss"

    def __init__(
        self,
        inputs: Inputs,
        *,
        pooling: Literal["sum", "mean", "max", "min"] | None = None,
        batch_size: Count = 128,
        hold_out: Literal["none", "links"] = "none",
        positive: PositiveClass = None,
    ) -> None:
        super().__init__(inputs)
        self.pooling, self.batch_size = pooling or "mean", batch_size
        self.out_channels, self.uses_width = inputs.width, True
        self.samples: Samples | None = None
        self.labels: Labels | None
        if isinstance(inputs.record, Network):
            self._use_network(inputs.record, hold_out == "links")
        elif not isinstance(inputs.record, Collection):
            raise InputError(
                "Tasks without labels take a network or a collection of graphs. Leave task out to get the data set's "
                "own."
            )
        elif hold_out == "links":
            raise InputError("task.hold_out=links is for one network, and this data is many graphs. Leave it out.")
        else:
            self._use_samples(inputs.record)
        self.probed = self.labels is not None and inputs.split is not None and hold_out == "none"
        self.objective = None
        if self.probed or "objective" in self.fitted:
            self.objective = choose_objective(self, self.labels, positive=positive)
        else:
            self.idle["task.positive"] = "no labels are scored"
        self.shown, self.references = (
            (self.objective.shown, ("raw", "untrained")) if self.objective else (("loss",), ())
        )
        self.probe: Tensor
        self.register_buffer("probe", torch.zeros(inputs.width + 1, self.objective.width if self.objective else 0))
        self._untrained: Metrics = {}
        if not self.probed and hold_out == "none":
            self.idle |= dict.fromkeys(
                ("split", "split.train", "split.val", "split.folds", "split.inductive", "split.repeats"),
                "there are no labels to split",
            )

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        raise NotImplementedError

    def activate(self, output: Tensor) -> Tensor:
        """From the encoder's output to the rows that the task works with."""
        return F.elu(output)

    def batches(self) -> Iterable[Any]:
        return [None] if self.samples is None else shuffled_batches(np.arange(len(self.ids)), self.batch_size)

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        return self.loss_on(
            encoder, self.seen_graph if self.samples is None else self.samples.batch(batch).to(self.inputs.device)
        )

    def validate(self, encoder: Encoder) -> Validation:
        return Validation(
            {"val/loss": self._fixed_loss(encoder, 0)}, encoder(self.seen_graph).layers[-1], self.seen_graph
        )

    def embed(self, encoder: Encoder) -> Tensor:
        """One row for each node, or each graph."""
        if self.samples is None:
            return self.activate(encoder(self.graph).output)
        chunks = in_batches(np.arange(len(self.ids)), self.batch_size)
        graphs = (self.samples.batch(chunk).to(self.inputs.device) for chunk in chunks)
        return torch.cat([pool(self.activate(encoder(graph).output), graph, self.pooling) for graph in graphs])

    def before_training(self, encoder: Encoder) -> None:
        if self.probed:
            self._untrained = self._probe_scores("untrained", self.embed(encoder).cpu().numpy())

    def after_training(self, encoder: Encoder) -> None:
        if self.probed and self.objective:
            self.probe.copy_(torch.from_numpy(fit_probe(self.embed(encoder).cpu().numpy(), self.objective, self.parts)))

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        if not (self.probed and self.objective):
            return {"val/loss": self._fixed_loss(encoder, 0), "test/loss": self._fixed_loss(encoder, 1)}
        output = self.embed(encoder) @ self.probe[:-1] + self.probe[-1]
        return {
            key: value
            for part in self.with_fresh_items(parts)
            for key, value in self.objective.scores(part, output[self.parts[part]], self.parts[part]).items()
        }

    def baselines(self) -> Metrics:
        if not (self.probed and self.objective):
            return {}
        metrics = self.objective.baseline(self.parts.test) | self._untrained
        if self.samples is not None:
            return metrics | self._probe_scores("raw", self.samples.flat(np.arange(len(self.ids))))
        return metrics | (
            self._probe_scores("raw", self.graph.x.to_dense().cpu().numpy())
            if self.graph.x.numel() < MOST_RAW_CELLS
            else {}
        )

    def predict(self, encoder: Encoder) -> Predictions:
        rows = self.embed(encoder)
        split = self.parts.names(len(self.ids)) if self.probed else ""
        return in_file_order(
            self.file_order,
            Predictions(pd.DataFrame({"id": self.ids, "split": split} | self.columns(rows)), self.ids, rows),
        )

    def columns(self, rows: Tensor) -> dict[str, Any]:
        return self.objective.columns(rows @ self.probe[:-1] + self.probe[-1]) if self.objective else {}

    def split_sizes(self) -> str:
        return super().split_sizes() if hasattr(self, "parts") else "no labels"

    def headline(self) -> str:
        return (
            super().headline()
            if self.samples is None
            else f"{self.samples.describe()['samples']}; {self.split_sizes()}"
        )

    def describe(self) -> dict[str, str]:
        facts = describe_graph(self.graph) if self.samples is None else self.samples.describe()
        return facts | (self.objective.describe() if self.objective else {}) | super().describe()

    def content_key(self, rows: np.ndarray) -> float:
        return node_content_key(self.graph, rows) if self.samples is None else self.samples.content_key(rows)

    def seen(self) -> dict[str, np.ndarray]:
        """Labels reach only the linear probe, and not the encoder."""
        return self._hashes.of_edges(self._seen_links, SEEN_SKETCH) if self.samples is None else {}

    def not_held_out(self) -> dict[str, np.ndarray]:
        return self.seen() | self._label_hashes(["train", "val"], SEEN_SKETCH)

    def held_out(self) -> dict[str, np.ndarray]:
        return self._label_hashes(["test"], HELD_OUT_SKETCH)

    @cached_property
    def _hashes(self) -> NetworkHashes:
        assert isinstance(self.inputs.record, Network)
        return NetworkHashes(self.inputs.record, None if self.fitted["features"].get("structural") else self.graph.x)

    def _label_hashes(self, parts: list[str], most: int) -> dict[str, np.ndarray]:
        if not self.probed:
            return {}
        if self.samples is not None:
            return sample_hashes(self.samples, parts, most)
        return self._hashes.of_labels(np.concatenate([self.parts[part] for part in parts]), most)

    def _use_network(self, network: Network, holds_links: bool) -> None:
        inputs, nodes, links = self.inputs, None, None
        self.ids, self.labels, self.file_order, self.node_level = network.ids, network.labels, network.file_order, True
        self.idle |= dict.fromkeys(("pooling", "task.batch_size"), "it is for collections of graphs")
        if inputs.split is not None and holds_links:
            self.parts = split_links(network, inputs.split)
            links = training_links(require_links(network, None), self.parts)
        elif inputs.split is not None and network.labels is not None:
            self.parts = split_nodes(network, inputs.split)
            self.label_copies = node_label_copies(network, self.parts)
            nodes = visible_nodes(network, self.parts)["train"] if inputs.split.inductive else None
        graphs = NetworkGraphs(network, inputs.builder, self.fitted.get("features"))
        if "features" not in self.fitted:
            graphs.fit(np.arange(len(network)) if nodes is None else nodes, nodes, links, None, self.label_copies)
        self.fitted["features"], self.notes = graphs.fitted, graphs.notes()
        self.graph = graphs.build(links=links).to(inputs.device)
        self.seen_graph = self.graph if nodes is None else graphs.build(nodes).to(inputs.device)
        index = network.link_index[:, slice(None) if links is None else links]
        self._seen_links = index if nodes is None else index[:, np.isin(index, nodes).all(0)]

    def _use_samples(self, collection: Collection) -> None:
        inputs = self.inputs
        self.samples = samples = GraphSamples(
            collection, inputs.builder, inputs.split, self.fitted.get("features"), supervised=False
        )
        self.ids, self.labels, self.file_order = samples.ids, samples.labels, samples.file_order
        self.fitted["features"], self.notes = samples.fitted, list(samples.notes)
        self.label_copies = samples.label_copies
        if hasattr(samples, "parts"):
            self.parts = samples.parts
        rows = spread_sample(np.arange(len(samples)), 2 * self.batch_size)
        self.graph = self.seen_graph = samples.batch(rows).to(inputs.device)

    def _fixed_loss(self, encoder: Encoder, draw: int) -> float:
        with fixed_randomness(self.inputs.device, draw):
            return self.loss_on(encoder, self.seen_graph).item()

    def _probe_scores(self, prefix: str, rows: np.ndarray) -> Metrics:
        assert self.objective is not None
        probe = fit_probe(rows, self.objective, self.parts)
        return self.objective.scores(prefix, apply_probe(probe, rows[self.parts.test]), self.parts.test)


@contextlib.contextmanager
def fixed_randomness(device: torch.device, seed: int) -> Iterator[None]:
    """The same draws every time, leaving the generators as they were."""
    others = [] if device.type == "cpu" else [device.index]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        (torch.manual_seed if others else torch.default_generator.manual_seed)(seed)
        yield
