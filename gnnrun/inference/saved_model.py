"""A finished run's model, brought back without the data that it was trained on."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.records import Record
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pipeline import Pipeline
from gnnrun.models.model import Model, Shape
from gnnrun.runs.assembly import require_suitable
from gnnrun.runs.memory import require_room_to_predict
from gnnrun.runs.options.components import load_components
from gnnrun.runs.preprocessing import FIRST_FIT, SAVED_MODEL, Preprocessing
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.migrations.weights import upgrade_weights
from gnnrun.store.result import Result
from gnnrun.store.user_code.code import UserCode
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.tasks.task import Task
from gnnrun.training.devices import choose_device
from gnnrun.training.threads import threads_for

DOES_NOT_FIT = (
    "The saved weights do not fit this data. Give files with the same feature and edge columns as in training."
)
ENCODER_PREFIX = "encoder."
HEAD_PREFIX = "task.head."


@dataclass(frozen=True, eq=False, kw_only=True)
class Trained:
    """All that it takes to apply a model to new data, wherever it was stored."""

    config: Config
    """Its options that name files only say which were used. They are not opened."""
    code: UserCode
    fitted: PredictorState
    inferred_options: dict[str, Any]
    weights: dict[str, Tensor]
    warnings: tuple[str, ...] = ()


class SavedRun:
    """What a finished run's folder holds. Its own code is loaded only with `trust`.

    A run that refitted has two models. `as_scored` asks for that of its first fit, in place of the saved one.
    """

    def __init__(self, run: RunFolder, trust: bool, as_scored: bool = False) -> None:
        self.folder = run
        self.result: Result = run.result()
        if self.result.status != "finished":
            raise InputError(
                f"{run.path.name} is {self.result.status}, so it has no model. Finish it with "
                f"`gnnrun resume {run.path}`."
            )
        self.code = UserCode.stored(run.path, self.result.code, [self.result.config], trust)
        has_refit = self.result.refit is not None
        self.is_refitted = has_refit and not as_scored
        self._files = FIRST_FIT if has_refit and as_scored else SAVED_MODEL
        self.preprocessing = Preprocessing.load(run, self.result.config, self._files)

    @cached_property
    def weights(self) -> dict[str, Tensor]:
        self.folder.whole_file(f"{self._files.weights}.pt", self.result)
        return self.folder.load(self._files.weights)

    @cached_property
    def trained(self) -> Trained:
        return Trained(
            config=self.result.config,
            code=self.code,
            fitted=self.preprocessing.fitted,
            inferred_options=self.preprocessing.inferred_options,
            weights=self.weights,
            warnings=tuple(self.result.warnings),
        )

    def load_into(self, modules: nn.Module) -> None:
        """`modules` are an experiment's."""
        _load(modules, upgrade_weights(self.weights, modules.state_dict()))


class SavedModel:
    """A run's predictor and model, for any record of the kind that it was trained on."""

    def __init__(self, trained: Trained, device: str) -> None:
        self.trained = trained
        self._components = load_components(trained.config, trained.code)
        self._task_class: type[Task] = self._components["task"].source
        self._threads = self._components["trainer"].build().threads
        builder = self._components["graph"].build()
        pipeline = Pipeline(self._components["transform"].build())
        predictor_class = self._task_class.predictor_class
        self.predictor = trained.fitted.restore(predictor_class, builder, choose_device(device), pipeline)
        self._last_built: tuple[Shape, Model] | None = None

    def model_for(self, data: Any, record: Record) -> Model:
        """`data` is the record, prepared. It may differ from training's in what the weights do not depend on."""
        shape = self.predictor.shape_of(data)
        trained_shape = self.trained.fitted.shape
        if trained_shape is not None:
            shape = replace(shape, nodes=trained_shape.nodes, degree_histogram=trained_shape.degree_histogram)
        model = self.model_of(shape)

        graph = model.head.prepare(self.predictor.example(data))
        require_suitable(model.encoder, graph, record, has_new_nodes=True)
        layers = self.trained.config.layers
        require_room_to_predict(graph, model.encoder, 1 if layers is None else layers, self.predictor.width)
        torch.set_num_threads(threads_for(model.encoder, graph, self.predictor.width, self._threads))
        return model

    def model_of(self, shape: Shape) -> Model:
        """It is built again only when the shape changes."""
        if self._last_built is None or self._last_built[0] != shape:
            with torch.random.fork_rng(devices=[]):  # Layers draw their first weights as they are made.
                self._last_built = (shape, self._build(shape))
        return self._last_built[1]

    def _build(self, shape: Shape) -> Model:
        _require_own_predictor(self._task_class)
        encoder = self._components["model"].build(out_channels=self.predictor.out_channels, **shape.encoder_facts())
        if encoder.capabilities.transductive:  # Said here, since its weights may not even fit.
            raise InputError(encoder.capabilities.transductive)
        model = Model(encoder, self.predictor.make_head(shape))
        # In weights.pt the head is the task's, beside what only the loss needed.
        expected = {*encoder.state_dict(prefix=ENCODER_PREFIX), *model.head.state_dict(prefix=HEAD_PREFIX)}
        weights = upgrade_weights(self.trained.weights, expected)
        _load(encoder, _under(ENCODER_PREFIX, weights))
        _load(model.head, _under(HEAD_PREFIX, weights))
        return model.to(self.predictor.device).eval()


def _under(prefix: str, weights: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def _load(modules: nn.Module, weights: dict[str, Tensor]) -> None:
    try:
        modules.load_state_dict(weights)
    except RuntimeError as error:
        raise InputError(DOES_NOT_FIT) from error
    modules.eval()


def _require_own_predictor(task_class: type[Task]) -> None:
    """A task exists only with a split, so what a subclass does in its `predict` would be skipped on new data."""
    for base in task_class.__mro__:
        if "predictor_class" in vars(base):
            return
        if "predict" in vars(base):
            raise InputError(
                f"{base.__name__} has a predict of its own, which cannot be used on new data. Move it to a subclass "
                f"of {task_class.predictor_class.__name__}, name that in {base.__name__}.predictor_class, "
                "and train again."
            )
