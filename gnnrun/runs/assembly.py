"""Putting the parts of a run together."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.data.memory import require_memory
from gnnrun.data.records import Fitted, Record
from gnnrun.data.table_splits import NO_COLUMN
from gnnrun.errors import InputError
from gnnrun.models.edge_features import edge_channels
from gnnrun.models.encoder import Encoder
from gnnrun.options import Width
from gnnrun.runs.components import Component, check_value, load_components, not_taken
from gnnrun.runs.job import Config
from gnnrun.runs.pretrained import Pretrained, is_ready
from gnnrun.tasks.task import Inputs, Task
from gnnrun.training.devices import choose_device, describe_device
from gnnrun.training.trainer import Trainer

DEFAULT_WIDTH = 64
EDGE_OPTIONS = ("k", "metric", "directed", "radius", "threshold", "pairs", "shrinkage")
"""Options of builders that change the edges and nothing else."""
SHARED_ABOVE = 5e7
"""Multiply-adds in a layer above which a run takes all threads. Below it they gain little, and change the rounding."""
_ALL_THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class Experiment:
    config: Config
    task: Task
    encoder: Encoder
    trainer: Trainer
    model_options: dict[str, Any]
    pretrained: Pretrained | None

    def seen(self) -> dict[str, torch.Tensor]:
        """What these weights have seen, in this run or the one that it started from."""
        sources = [self.task.seen(), self.pretrained.seen() if self.pretrained else {}]
        return {
            kind: torch.from_numpy(np.concatenate([source[kind] for source in sources if kind in source]))
            for kind in sources[0] | sources[1]
        }

    @property
    def model(self) -> nn.ModuleDict:
        return nn.ModuleDict({"encoder": self.encoder, "task": self.task})

    @property
    def idle(self) -> dict[str, str]:
        """Options that were accepted but have no effect here, each with the reason."""
        split = self.task.inputs.split
        idle = self.encoder.idle | self.task.idle | self.trainer.idle | (split.idle if split else {})
        idle |= dict.fromkeys(("dropout", "drop_edge"), "the encoder is frozen") if self.config["freeze"] else {}
        if not self.task.graph.num_edges:
            idle |= dict.fromkeys(
                ("drop_edge", "aggregation", "normalization", "trainer.fanout"), "the graph has no edges"
            )
        if not (self.encoder.reads_edges or self.task.reads_edges):
            idle |= {f"graph.{key}": "this model reads no edges" for key in EDGE_OPTIONS}
        idle |= {"split_seed": "the split is not drawn at random"} if split and not split.drew else {}
        for option in ("split", "edge_split"):
            if self.config["dataset"].get(option) == NO_COLUMN:  # Leaving the data without a split is its effect.
                idle.pop(f"dataset.{option}", None)
        return {key: reason for key, reason in idle.items() if key != "hidden" or not self.task.uses_width}

    @property
    def notes(self) -> list[str]:
        inputs = self.task.inputs
        device = [f"device=auto chose {describe_device(inputs.device)}."] if self.config["device"] == "auto" else []
        return [*inputs.record.notes, *self.task.notes, *(inputs.split.notes if inputs.split else []), *device]

    def use_threads(self) -> None:
        graph, width = self.task.graph, self.task.inputs.width
        large = (graph.num_edges + graph.num_nodes * width) * width > SHARED_ABOVE
        torch.set_num_threads(self.trainer.threads or (_ALL_THREADS if large else 1))


class Assembler:
    """Builds experiments, and keeps the last record so that a sweep reads its data once. Nothing outlives a command."""

    def __init__(self, worker: int = 0, last: tuple[str, Record] | None = None) -> None:
        self.worker, self.last = worker, last
        self.ready: Experiment | None = None
        """An untrained experiment that checking made, for the first job to take."""

    def take(self, config: Config) -> Experiment:
        ready, self.ready = self.ready, None
        return ready if ready is not None and ready.config == config else self.assemble(config)

    def assemble(self, config: Config, fitted: Fitted | None = None, new_data: bool = False) -> Experiment:
        """With `fitted`, the saved preprocessing is used. `new_data` is not split, and needs no labels."""
        parts = load_components(config)
        device, width = choose_device(config["device"], self.worker), config["hidden"] or DEFAULT_WIDTH
        if problems := check_value("hidden", width if config["hidden"] is None else config["hidden"], Width):
            raise InputError(*problems)
        builder, trainer = parts["graph"].build(), parts["trainer"].build()
        split = (
            None
            if new_data
            else parts["split"].build(seed=config["seed"] if config["split_seed"] is None else config["split_seed"])
        )
        record = self._read(parts["dataset"], new_data)
        torch.set_num_threads(1)  # The same weights, whatever ran before.
        torch.manual_seed(config["seed"])
        pretrained = Pretrained(config) if fitted is None and is_ready(config) else None
        fitted = pretrained.fitted if pretrained else fitted or {}
        task: Task = parts["task"].build(
            inputs=Inputs(
                record,
                builder,
                split,
                fitted,
                device,
                width,
                config["seed"],
                config["init_from"] is not None,
                trainer.sampling,
            )
        )
        if config["hidden"] is not None and not ("hidden" in parts["model"].root_options or task.uses_width):
            raise InputError(not_taken("hidden", parts))
        _require_room(task, config, Encoder())
        encoder: Encoder = parts["model"].build(out_channels=task.out_channels, **_facts(task.graph), **task.facts)
        _require_room(task, config, encoder)
        if trainer.sampling and not (task.samples_neighbours and encoder.reach is not None):
            raise InputError(
                "trainer=sampled is for node and link tasks, with a model whose reach is limited: no "
                "feature_norm=pair, graph_unet or model.scaled. Use trainer=full."
            )
        if problems := encoder.conflicts(task.graph) + _negative_weights(encoder, task.graph, record):
            raise InputError(*problems)
        if encoder.transductive and (split is None or split.inductive):
            raise InputError(encoder.transductive)
        if pretrained:
            task.notes += pretrained.load_into(encoder, task, config["freeze"])
        return Experiment(config, task.to(device), encoder.to(device), trainer, parts["model"].root_options, pretrained)

    def record(self, config: Config) -> Record:
        return self._read(load_components(config)["dataset"], False)

    def _read(self, dataset: Component, predicting: bool) -> Record:
        key = json.dumps([dataset.config["dataset"], dataset.root_options, predicting], sort_keys=True)
        if self.last is None or self.last[0] != key:
            self.last = None  # Frees the old record before the new one is read.
            self.last = key, dataset.build(predicting=predicting).read()
        return self.last[1]


def _facts(graph: Graph) -> dict[str, int]:
    return {
        "in_channels": graph.x.shape[1],
        "edge_channels": edge_channels(graph),
        "relations": graph.num_relations,
        "node_types": graph.num_node_types,
        "dimensions": 0 if graph.pos is None else graph.pos.shape[1],
        "steps": graph.steps,
        "channels": graph.channels,
        "nodes": graph.most_nodes or graph.num_nodes,
    }


def _negative_weights(encoder: Encoder, graph: Graph, record: Record) -> list[str]:
    if not encoder.needs_degrees or graph.edge_weight is None or not (graph.edge_weight < 0).any():
        return []
    where = getattr(getattr(record, "links", None), "first_negative", "") or "An edge has a negative weight"
    return [
        f"{where}, and this model divides by sums of weights. Use normalization=none, or make the weights positive."
    ]


def _require_room(task: Task, config: Config, encoder: Encoder) -> None:
    graph, layers, width = task.graph, config["layers"] or 1, config["hidden"] or DEFAULT_WIDTH
    what, fix = "This model", "Lower hidden or layers."
    floats = layers * (
        graph.num_nodes * (4 * width + encoder.floats_per_node) + graph.num_edges * encoder.floats_per_edge
    )
    if task.inputs.sampling:  # Evaluation keeps each layer's rows, and nothing for a backward pass.
        floats = graph.num_nodes * ((layers + 3) * width + encoder.floats_per_node)
    elif task.samples_neighbours:
        what, fix = "Training this model on the whole graph at once", "Use trainer=sampled, or lower hidden or layers."
    weights = 5 * width * (graph.x.shape[1] + (layers - 1) * width)  # With gradients, Adam's moments and the best copy.
    require_memory(
        4 * (floats + weights), what, fix, torch.cuda.mem_get_info(graph.x.device)[0] if graph.x.is_cuda else None
    )
