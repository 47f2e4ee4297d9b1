"""The model that `gnnrun.load` returns."""

import contextlib
import numbers
import os
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import torch
from numpy.typing import ArrayLike

from gnnrun.errors import InputError, listing
from gnnrun.inference.calls import Call, call_from_python
from gnnrun.inference.new_data.applying import Applier
from gnnrun.inference.new_data.frames import FrameAdapter
from gnnrun.inference.new_data.inputs import Input, describe_inputs
from gnnrun.inference.new_data.reader import Reader, full_name, full_path
from gnnrun.inference.predict import Computed, Stored, predict
from gnnrun.inference.saved_model import SavedRun, Trained
from gnnrun.inference.threshold import Threshold, takes_threshold
from gnnrun.tasks.predictors.predictor import Answers, Query

Data: TypeAlias = pd.DataFrame | str | os.PathLike[str]
PAIR_ROLES = ("source", "target", "edge_type", "head", "relation", "tail", "user", "item")


class LoadedModel:
    """A trained model, ready for new data. Calls from several threads take turns.

    With the run that it was `saved` by, it can also be applied to that run's own data.
    """

    inputs: dict[str, Input]
    """The tables that `predict` and `embed` take, by name."""

    def __init__(
        self,
        trained: Trained,
        *,
        device: str | torch.device = "auto",
        saved: SavedRun | None = None,
        data_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self.trained = trained
        self._saved = saved
        self._of_the_machine = {"device": str(device)}
        if data_dir is not None:
            self._of_the_machine["data_dir"] = full_path(data_dir)
        with call_from_python():
            self._applier = Applier(trained, trained.config.with_values(self._of_the_machine))
            if trained.fitted.shape is not None:
                # A model that cannot meet new data says so when it is given some. It may still serve on its own.
                with contextlib.suppress(InputError):
                    self._applier.saved_model.model_of(trained.fitted.shape)
        self._readers = self._applier.readers
        self.inputs = describe_inputs(self._readers.of_tables, trained)
        self._adapters = {name: FrameAdapter(name, table.columns) for name, table in self.inputs.items()}
        of_pairs = [column for table in self.inputs.values() for column in table.columns if column.role in PAIR_ROLES]
        self._adapt_pairs = FrameAdapter("pairs", of_pairs)

    @property
    def device(self) -> torch.device:
        return self._applier.saved_model.predictor.device

    @property
    def takes_pairs(self) -> bool:
        """Whether it predicts links or ratings, so that `predict` takes `pairs` and `top`."""
        return isinstance(self._applier.saved_model.predictor, Answers)

    @property
    def takes_threshold(self) -> bool:
        """Whether it predicts one of two classes, so that `predict` takes `threshold`."""
        return takes_threshold(self.trained.fitted)

    @property
    def threshold(self) -> float | None:
        """The one that the run saved. Without one, the prediction is the likeliest class."""
        objective = Threshold(self.trained.fitted, None).objective
        return None if objective is None else objective.decision.threshold

    def predict(
        self,
        data: Data | None = None,
        /,
        *,
        pairs: Data | None = None,
        top: int | None = None,
        threshold: float | None = None,
        only_ids: ArrayLike | None = None,
        **options: Any,
    ) -> pd.DataFrame:
        """The table that `gnnrun predict` writes. Its `attrs["notes"]` say what was done to the data.

        `options` are those of the run's data set. Each of `inputs` is a DataFrame or a path, and `data` stands for
        the first. Without any, the run's own data is predicted. For links and ratings, `pairs` is a table of those
        to score, and `top` asks for that many of the best new ones for each node or user. Of two classes, the
        positive one is predicted where its probability is at least `threshold`, by default the run's.
        `only_ids` keeps the rows of those items, or the proposals for those nodes or users, and may spare much work.
        Raises `gnnrun.errors.InputError` for bad data.
        """

        def make(outputs: Computed | Stored, call: Call) -> pd.DataFrame:
            return Threshold(self.trained.fitted, threshold).apply(outputs.predictions(), call.notes.append)

        return self._table(make, data, pairs, top, only_ids, options)

    def embed(self, data: Data | None = None, /, *, only_ids: ArrayLike | None = None, **options: Any) -> pd.DataFrame:
        """The embeddings, in the columns `id`, `e0`, `e1` and so on. It takes data as `predict` does."""
        return self._table(lambda outputs, call: outputs.embeddings(), data, None, None, only_ids, options)

    def __repr__(self) -> str:
        config = self.trained.config
        choices = " ".join(f"{group}={config.section(group).choice}" for group in ("model", "task", "dataset"))
        lines = [f"<gnnrun model: {choices}, on {self.device}>"]
        for table in self.inputs.values():
            name = table.name if table.required else f"{table.name} (optional)"
            columns = [column.name for column in table.columns if column.role != "label"]
            lines.append(f"  {name}: {listing(columns, 8) if columns else 'as in training'}")
        return "\n".join(lines)

    def _table(
        self,
        make: Callable[[Computed | Stored, Call], pd.DataFrame],
        data: Data | None,
        pairs: Data | None,
        top: int | None,
        only_ids: ArrayLike | None,
        options: dict[str, Any],
    ) -> pd.DataFrame:
        with call_from_python([*self._readers.option_names, *options]) as call:
            self.trained.code.activate()
            if data is not None:
                options = self._with_first_table(data, options)
            query = self._query(pairs, top)._replace(only_ids=_as_ids(only_ids))
            outputs = self._apply(options, query, call)
            table = make(outputs, call)
            call.notes += outputs.notes
        table.attrs["notes"] = call.notes
        return table

    def _apply(self, options: dict[str, Any], query: Query, call: Call) -> Computed | Stored:
        reader = self._readers.choose(options)
        if any(name in options for name in reader.files):
            return Computed(self._applier.apply(self._completed(options, reader), call.warnings.append), query)
        if self._saved is None:
            raise InputError(f"This model has no data of its own. Give {listing(f'{name}=' for name in self.inputs)}.")
        changes = self._of_the_machine | {f"dataset.{name}": value for name, value in options.items()}
        with torch.random.fork_rng(devices=range(torch.cuda.device_count())):  # The run is put together from its seed.
            return predict(self._saved, changes, query, warn=call.warnings.append, tell=call.warnings.append)

    def _with_first_table(self, data: Data, options: dict[str, Any]) -> dict[str, Any]:
        required = [name for name, table in self.inputs.items() if table.required]
        first = next(iter(self._named_in_training() or required), None)
        if first is None:
            raise InputError(f"{self._readers.own.component.label} reads no new files. Leave the table out.")
        if first in options:
            raise InputError(f"The table without a name stands for dataset.{first}, which is given too. Name each.")
        return {first: data} | options

    def _completed(self, options: dict[str, Any], reader: Reader) -> dict[str, Any]:
        """A table that is left out is never that of training, which belongs to another graph."""
        if reader is not self._readers.of_tables:
            return dict.fromkeys(reader.files) | options
        missing = [name for name in self._named_in_training() if name not in options]
        if missing and not reader.keeps_files_of_training:
            names = listing(f"dataset.{name}" for name in missing)
            raise InputError(f"The model needs {names} too. Give every table that training had.")
        completed = dict.fromkeys(reader.files) | options
        for name, adapt in self._adapters.items():
            if isinstance(completed[name], pd.DataFrame):
                completed[name] = adapt(completed[name])
        return completed

    def _named_in_training(self) -> list[str]:
        """These may be fewer than are required as tables, since a graph tool's file holds both nodes and edges."""
        return [name for name in self._readers.of_tables.files_of_training if self.inputs[name].required]

    def _query(self, pairs: Data | None, top: int | None) -> Query:
        if pairs is not None and top is not None:
            raise InputError("Give --pairs or --top, and not both.")
        if top is not None:
            if isinstance(top, bool) or not isinstance(top, numbers.Integral) or top < 1:
                raise InputError("--top must be a whole number of at least 1.")
            return Query(top=int(top))
        match pairs:
            case None:
                return Query()
            case pd.DataFrame():
                return Query(pairs=self._adapt_pairs(pairs))
            case str() | os.PathLike():
                return Query(pairs=full_path(pairs))
        raise InputError(f"--pairs must be a pandas DataFrame or a path, and its type is {full_name(type(pairs))}.")


def _as_ids(only_ids: ArrayLike | None) -> tuple[str, ...] | None:
    if only_ids is None:
        return None
    is_several = isinstance(only_ids, Iterable) and not isinstance(only_ids, str)
    given = list(only_ids) if is_several else [only_ids]  # type: ignore[arg-type]
    ids = tuple(_as_id(one) for some in given for one in np.ravel(some).tolist())
    if not ids:
        raise InputError("only_ids is empty. Name at least one id, or leave it out to get all.")
    return ids


def _as_id(value: object) -> str:
    """pandas turns whole numbers into floats where a column has a blank."""
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)
