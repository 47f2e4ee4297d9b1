"""Putting the parts of a run together: read, split, fit, build the graphs, and make the model."""

import gc
import json
from dataclasses import replace
from typing import NamedTuple

import torch

from gnnrun.data.graph import Graph
from gnnrun.data.history import History
from gnnrun.data.records import Collection, Network, Record
from gnnrun.data.sensors import Series
from gnnrun.data.splits.all_for_training import AllForTraining
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.transforms.outcomes import Outcomes
from gnnrun.graphs.transforms.pipeline import Pipeline
from gnnrun.models.encoder import Encoder
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.memory import require_room_for_team, require_room_for_weights, require_room_to_train, training_need
from gnnrun.runs.options.components import Component, Components, load_components, not_taken
from gnnrun.runs.pretrained import Pretrained, is_ready
from gnnrun.runs.shareable import require_shareable
from gnnrun.store.config import Config
from gnnrun.store.questions import hash_files
from gnnrun.store.user_code.code import UserCode
from gnnrun.store.user_code.trust import foreign_targets
from gnnrun.system.lifetime import end_imports
from gnnrun.system.phases import phase
from gnnrun.tasks.inputs import Fitted, Inputs
from gnnrun.tasks.last_graph import LastGraph
from gnnrun.tasks.task import Task
from gnnrun.training.devices import choose_device
from gnnrun.training.trainer import Trainer

DEFAULT_WIDTH = 64
OWN_READERS = "gnnrun.datasets.own."


class Reading(NamedTuple):
    """A record, the options that it was read with, a hash of each file that they name, and what runs made of it."""

    key: str
    record: Record
    data_files: dict[str, str]
    outcomes: Outcomes
    last_graph: LastGraph


class Assembler:
    """Builds experiments, and keeps the last record so that a sweep reads its data once. Nothing outlives a command."""

    def __init__(
        self,
        worker: int = 0,
        last: Reading | None = None,
        code: UserCode | None = None,
        local_rank: int = 0,
        trains_here: bool = True,
    ) -> None:
        """`worker` is its number among a sweep's, and `local_rank` among a run's processes. They pick the GPU.

        Unless it `trains_here`, it only checks what a cluster will run, so this machine needs no GPU or room to train.
        """
        end_imports()  # Every command that reads data makes an assembler first.
        self.worker = worker
        self.local_rank = local_rank
        self.trains_here = trains_here
        self.last = last
        self.code = UserCode() if code is None else code
        self.ready: Experiment | None = None
        """An untrained experiment that checking made, for the first job to take."""

    def take(self, config: Config) -> Experiment:
        ready = self.ready
        self.ready = None
        if ready is not None and ready.config == config:
            return ready
        return self.assemble(config)

    def assemble(
        self,
        config: Config,
        fitted: Fitted | None = None,
        *,
        on_all_labels: bool = False,
        first_fit: PreprocessorState | None = None,
    ) -> Experiment:
        """With `fitted`, it is a saved run's, whose weights the caller loads. `init_from` is then not followed.

        `on_all_labels` is for a refit, and holds nothing out. `first_fit` is as in `Inputs`.
        """
        components = load_components(config, self.code)
        builder = components["graph"].build()
        trainer: Trainer = components["trainer"].build()
        slot = self.worker * trainer.num_processes + self.local_rank
        device = choose_device(config.device if self.trains_here else "cpu", slot)
        split_seed = config.seed if config.split_seed is None else config.split_seed
        split = AllForTraining(seed=split_seed) if on_all_labels else components["split"].build(seed=split_seed)
        reading = self._read(components["dataset"])

        torch.set_num_threads(1)  # The same weights, whatever ran before.
        torch.manual_seed(config.seed)
        pretrained = Pretrained(config) if fitted is None and is_ready(config) else None
        if fitted is None:
            fitted = Fitted() if pretrained is None else pretrained.fitted
        inputs = Inputs(
            record=reading.record,
            builder=builder,
            pipeline=_pipeline_for(reading, components["transform"]),
            split=split,
            device=device,
            width=DEFAULT_WIDTH if config.hidden is None else config.hidden,
            seed=config.seed,
            sampling=trainer.sampling,
            is_own_data=config.dataset.target.startswith(OWN_READERS),
            pretrained=config.init_from is not None,
            fitted=fitted,
            first_fit=first_fit,
            # A user's class might draw its graph at random, or overwrite it.
            last_graph=LastGraph() if foreign_targets(config) else reading.last_graph,
        )
        with phase("building the graph"):
            task: Task = components["task"].build(inputs=inputs)
        require_shareable(task, config, trainer)
        layers = 1 if config.layers is None else config.layers
        if self.trains_here:  # Roughly, before the weights are allocated.
            require_room_to_train(task, None, layers)
        else:
            require_room_for_weights(task, layers)
        encoder = _encoder_for(task, components, config)
        need = training_need(task, encoder, layers)
        if self.trains_here:
            require_room_to_train(task, encoder, layers)
            need = require_room_for_team(need, trainer.num_processes_here)
        require_suitable(encoder, task.graph, task.inputs.record, has_new_nodes=task.inputs.split.inductive)
        start = None if pretrained is None else pretrained.load_into(encoder, task, config.freeze)
        return Experiment(
            config=config,
            task=task.to(device),
            encoder=encoder.to(device),
            trainer=trainer,
            model_options=components["model"].root_options,
            reads_features="in_channels" in components["model"].parameters or components["model"].is_pyg_model,
            start=start,
            code=self.code,
            need=need,
            data_files=reading.data_files,
            trains_here=self.trains_here,
        )

    def forget_graph(self) -> None:
        if self.last is not None:
            self.last.last_graph.forget()

    def let_go(self) -> None:
        """Of all that checking has built, once other processes are to do the training. They may need the same GPU."""
        self.ready = None
        self.forget_graph()
        if torch.cuda.is_initialized():
            gc.collect()  # Graphs and their cached operators refer to each other.
            torch.cuda.empty_cache()

    def record(self, config: Config) -> Record:
        return self._read(load_components(config, self.code)["dataset"]).record

    def _read(self, dataset: Component) -> Reading:
        key = json.dumps([dataset.config.dataset.to_plain(), dataset.root_options], sort_keys=True)
        if self.last is None or self.last.key != key:
            self.last = None  # Frees the old record before the new one is read.
            with phase("reading the data"):
                data_files = hash_files(dataset.config)
                self.last = Reading(key, dataset.read(predicting=False), data_files, Outcomes(), LastGraph())
        return self.last


def _pipeline_for(reading: Reading, transform: Component) -> Pipeline:
    key = json.dumps(transform.config.transform.to_plain(), sort_keys=True)
    pipeline = Pipeline(transform.build(), key, reading.outcomes)
    if pipeline.has_steps and isinstance(reading.record, History):
        raise InputError(
            f"{transform.label} would see the whole graph, and with it the future. Use transform=none, or add "
            "dataset.time=none."
        )
    if pipeline.has_steps and not isinstance(reading.record, Network | Collection):
        raise InputError(
            f"{transform.label} is for a network or a collection of graphs, and not for sensor data or ratings. "
            "Use transform=none."
        )
    return pipeline


def _encoder_for(task: Task, components: Components, config: Config) -> Encoder:
    model = components["model"]
    if config.hidden is not None and "hidden" not in model.root_options and not task.predictor.uses_width:
        raise InputError(not_taken("hidden", components))
    if "degree_histogram" in model.parameters:  # Counting them takes a pass over the training part.
        task.shape = replace(task.shape, degree_histogram=task.training_degrees())
    encoder: Encoder = model.build(out_channels=task.predictor.out_channels, **task.shape.encoder_facts())
    task.prepare_for(encoder)

    if task.inputs.sampling is not None:
        _require_that_it_can_sample(task, encoder)
    return encoder


def _require_that_it_can_sample(task: Task, encoder: Encoder) -> None:
    if encoder.capabilities.why_no_reach:
        raise InputError(f"trainer=sampled cannot be used. {encoder.capabilities.why_no_reach} Use trainer=full.")
    if not task.capabilities.samples_neighbours:
        raise InputError("trainer=sampled is for node and link tasks. Use trainer=full.")
    if encoder.capabilities.reach is None:
        raise InputError(
            "trainer=sampled is for node and link tasks, with a model whose reach is limited: no "
            "feature_norm=pair, graph_unet or model.scaled. Use trainer=full."
        )


def require_suitable(encoder: Encoder, graph: Graph, record: Record, has_new_nodes: bool) -> None:
    """`has_new_nodes` is whether the encoder will meet nodes that it was not trained on."""
    problems = list(encoder.conflicts(graph))
    if encoder.capabilities.needs_degrees and graph.edge_weight is not None and (graph.edge_weight < 0).any():
        problems.append(
            f"{_first_negative_weight(record)}, and this model divides by sums of weights. Use normalization=none, "
            "or make the weights positive."
        )
    if problems:
        raise InputError(*problems)
    if has_new_nodes and encoder.capabilities.transductive:
        raise InputError(encoder.capabilities.transductive)


def _first_negative_weight(record: Record) -> str:
    if isinstance(record, Network | Series) and record.links is not None and record.links.first_negative:
        return record.links.first_negative
    return "An edge has a negative weight"
