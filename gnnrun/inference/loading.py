"""What `gnnrun.load` does."""

import os

from gnnrun.inference.calls import call_from_python
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.opening import find_run
from gnnrun.inference.saved_model import SavedRun


def load(run: str | os.PathLike[str], trust: bool, device: str, data_dir: str | os.PathLike[str] | None) -> LoadedModel:
    with call_from_python() as call:
        saved = SavedRun(find_run(os.fspath(run)), trust)
        model = LoadedModel(saved.trained, device=device, saved=saved, data_dir=data_dir)
        call.warnings += [*model.trained.warnings, *model.trained.code.differences()]
    return model
