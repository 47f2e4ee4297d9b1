"""Applying a trained model to new data. `gnnrun predict`, `gnnrun explain` and `gnnrun.load` all do it here."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from torch import Tensor

from gnnrun.data.records import Network, Record
from gnnrun.inference.new_data.reader import Options, Reader, Warn
from gnnrun.inference.new_data.readers import Readers
from gnnrun.inference.saved_model import SavedModel, Trained
from gnnrun.models.model import Model
from gnnrun.store.config import Config
from gnnrun.tasks.predictors.predictor import Predictions, Predictor
from gnnrun.training.devices import describe_device


@dataclass(frozen=True, kw_only=True)
class Applied:
    """A trained model together with some data."""

    predictor: Predictor
    model: Model
    record: Record
    data: Any
    """The record, as the predictor has prepared it."""
    predict: Callable[[], Predictions]
    is_new_data: bool
    notes: tuple[str, ...] = ()
    """What was done to new data. The run has already said that of its own."""

    def embed(self) -> tuple[np.ndarray, Tensor]:
        """The ids and the embeddings of `predict`, where that is quicker without the table."""
        return self.predictor.embed(self.model, self.data)


class Applier:
    """All that can be made ready before the data is known. `config` is the run's, with the device to use."""

    def __init__(self, trained: Trained, config: Config) -> None:
        self.config = config
        self.saved_model = SavedModel(trained, config.device)
        self.readers = Readers(trained, config)

    def apply(self, changes: Options, warn: Warn) -> Applied:
        """To the data that the data set's options name after `changes`."""
        reader = self.readers.choose(changes)
        record = reader.read(changes, warn)
        self._warn_of_other_columns(reader, record, warn)
        predictor = self.saved_model.predictor
        if "stride" in changes and "test_stride" in predictor.option_names():
            # A task's own stride for new data would win over one that was typed.
            predictor = replace(predictor, test_stride=None)  # type: ignore[call-arg]
        data = predictor.prepare(record)
        model = self.saved_model.model_for(data, record)
        notes = [*record.notes, *predictor.notes(data)]
        if self.config.device == "auto":
            notes.append(f"device=auto chose {describe_device(predictor.device)}.")
        return Applied(
            predictor=predictor,
            model=model,
            record=record,
            data=data,
            predict=lambda: predictor.predict(model, data),
            is_new_data=True,
            notes=tuple(notes),
        )

    def _warn_of_other_columns(self, reader: Reader, record: Record, warn: Warn) -> None:
        """These columns are found by their names, so a table may lack or have one without anybody meaning it."""
        trained = reader.trained_columns
        found: Mapping[str, str] = record.inferred_options.get("trained_columns", {})
        if "sensor" in trained and "value" in trained and "value" not in found:
            warn(f"Training read each event's value from {trained['value']!r}. Without it, each turns its sensor on.")

        links = getattr(self.saved_model.trained.fitted.preprocessor, "links", None)
        if "source" not in trained or "source" not in found or links is None or links.drops_weights:
            return
        if isinstance(record, Network) and not record.link_index.size:
            return
        if "weight" in trained and "weight" not in found:
            warn(
                f"Training read the edges' weights from {trained['weight']!r}. Without it, every edge has the weight 1."
            )
        elif "weight" in found and "weight" not in trained:
            warn(f"Training had no weights, and these edges are weighted by {found['weight']!r}. Drop it if need be.")
