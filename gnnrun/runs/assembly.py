"""Putting the parts of a run together."""

import functools
import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.data.records import Fitted, Record
from gnnrun.data.state_bridge import to_typed
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.edge_features import edge_channels
from gnnrun.options import Width
from gnnrun.runs.components import Component, check_value, load_components, not_taken
from gnnrun.runs.memory import Need, require_room, training_need
from gnnrun.runs.pretrained import Pretrained, is_ready
from gnnrun.store.config import Config
from gnnrun.store.questions import hash_files
from gnnrun.store.user_code.code import UserCode
from gnnrun.tables.splits import NO_COLUMN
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
    code: UserCode
    need: Need
    data_files: dict[str, str]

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
        idle = (
            self.encoder.unused_options()
            | self.task.idle
            | self.trainer.unused_options()
            | (split.idle if split else {})
        )
        idle |= dict.fromkeys(("dropout", "drop_edge"), "the encoder is frozen") if self.config.freeze else {}
        if not self.task.graph.num_edges:
            idle |= dict.fromkeys(
                ("drop_edge", "aggregation", "normalization", "trainer.fanout"), "the graph has no edges"
            )
        if not (self.encoder.reads_edges or self.task.reads_edges):
            idle |= {f"graph.{key}": "this model reads no edges" for key in EDGE_OPTIONS}
        idle |= {"split_seed": "the split is not drawn at random"} if split and not split.drew else {}
        for option in ("split", "edge_split"):
            if self.config.dataset.options.get(option) == NO_COLUMN:  # Leaving the data without a split is its effect.
                idle.pop(f"dataset.{option}", None)
        return {key: reason for key, reason in idle.items() if key != "hidden" or not self.task.uses_width}

    @property
    def notes(self) -> list[str]:
        inputs = self.task.inputs
        device = [f"device=auto chose {describe_device(inputs.device)}."] if self.config.device == "auto" else []
        return [*inputs.record.notes, *self.task.notes, *(inputs.split.notes if inputs.split else []), *device]

    @functools.cached_property
    def warnings(self) -> list[str]:
        """What anybody who reads this run's scores must know."""
        return [*self.task.warnings(), *self.code.differences()]

    def use_threads(self) -> None:
        graph, width = self.task.graph, self.task.inputs.width
        large = (graph.num_edges + graph.num_nodes * width) * width > SHARED_ABOVE
        torch.set_num_threads(self.trainer.threads or (_ALL_THREADS if large else 1))


class Reading(NamedTuple):
    """A record, the options that it was read with, and a hash of each file that they name."""

    key: str
    record: Record
    data_files: dict[str, str]


class Assembler:
    """Builds experiments, and keeps the last record so that a sweep reads its data once. Nothing outlives a command."""

    def __init__(self, worker: int = 0, last: Reading | None = None, code: UserCode | None = None) -> None:
        self.worker, self.last = worker, last
        self.code = code or UserCode()
        self.ready: Experiment | None = None
        """An untrained experiment that checking made, for the first job to take."""

    def take(self, config: Config) -> Experiment:
        ready, self.ready = self.ready, None
        return ready if ready is not None and ready.config == config else self.assemble(config)

    def assemble(self, config: Config, fitted: Fitted | None = None, new_data: bool = False) -> Experiment:
        """With `fitted`, the saved preprocessing is used. `new_data` is not split, and needs no labels."""
        parts = load_components(config, self.code)
        device, width = choose_device(config.device, self.worker), config.hidden or DEFAULT_WIDTH
        if problems := check_value("hidden", width if config.hidden is None else config.hidden, Width):
            raise InputError(*problems)
        builder, trainer = parts["graph"].build(), parts["trainer"].build()
        split = (
            None
            if new_data
            else parts["split"].build(seed=config.seed if config.split_seed is None else config.split_seed)
        )
        _, record, data_files = self._read(parts["dataset"], new_data)
        torch.set_num_threads(1)  # The same weights, whatever ran before.
        torch.manual_seed(config.seed)
        pretrained = Pretrained(config) if fitted is None and is_ready(config) else None
        fitted = to_typed(pretrained.fitted if pretrained else fitted or {})
        task: Task = parts["task"].build(
            inputs=Inputs(
                record,
                builder,
                split,
                fitted,
                device,
                width,
                config.seed,
                config.init_from is not None,
                trainer.sampling,
            )
        )
        if config.hidden is not None and not ("hidden" in parts["model"].root_options or task.uses_width):
            raise InputError(not_taken("hidden", parts))
        layers = config.layers or 1
        require_room(task, training_need(task, Encoder(), layers, width))  # Before the weights are allocated.
        encoder: Encoder = parts["model"].build(out_channels=task.out_channels, **_facts(task.graph), **task.facts)
        need = training_need(task, encoder, layers, width)
        require_room(task, need)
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
            task.notes += pretrained.load_into(encoder, task, config.freeze)
        return Experiment(
            config=config,
            task=task.to(device),
            encoder=encoder.to(device),
            trainer=trainer,
            model_options=parts["model"].root_options,
            pretrained=pretrained,
            code=self.code,
            need=need,
            data_files=data_files,
        )

    def record(self, config: Config) -> Record:
        return self._read(load_components(config, self.code)["dataset"], False).record

    def _read(self, dataset: Component, predicting: bool) -> Reading:
        key = json.dumps([dataset.config.dataset.to_plain(), dataset.root_options, predicting], sort_keys=True)
        if self.last is None or self.last.key != key:
            self.last = None  # Frees the old record before the new one is read.
            data_files = {} if predicting else hash_files(dataset.config)
            self.last = Reading(key, dataset.build(predicting=predicting).read(), data_files)
        return self.last


def _facts(graph: Graph) -> dict[str, int]:
    return {
        "in_channels": graph.x.shape[1],
        "edge_channels": edge_channels(graph),
        "relations": graph.num_relations,
        "node_types": graph.num_node_types,
        "dimensions": 0 if graph.pos is None else graph.pos.shape[1],
        "steps": graph.sensors.steps if graph.sensors else 0,
        "channels": graph.sensors.channels if graph.sensors else 0,
        "nodes": graph.members.most_nodes or graph.num_nodes,
    }


def _negative_weights(encoder: Encoder, graph: Graph, record: Record) -> list[str]:
    if not encoder.needs_degrees or graph.edge_weight is None or not (graph.edge_weight < 0).any():
        return []
    where = getattr(getattr(record, "links", None), "first_negative", "") or "An edge has a negative weight"
    return [
        f"{where}, and this model divides by sums of weights. Use normalization=none, or make the weights positive."
    ]
