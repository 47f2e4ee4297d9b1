"""What `gnnrun.load` does."""

import os
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.inference.calls import call_from_python
from gnnrun.inference.loaded import LoadedModel
from gnnrun.inference.opening import find_run
from gnnrun.inference.saved_model import SavedRun
from gnnrun.inference.serving.destination import is_exported
from gnnrun.inference.serving.stored import read_exported


def load(run: str | os.PathLike[str], trust: bool, device: str, data_dir: str | os.PathLike[str] | None) -> LoadedModel:
    with call_from_python() as call:
        folder = Path(run).expanduser()
        if is_exported(folder):
            if data_dir is not None:
                raise InputError("data_dir has no effect on an exported model, which has no data of its own.")
            model = LoadedModel(read_exported(folder, trust), device=device)
        else:
            saved = SavedRun(find_run(os.fspath(run)), trust)
            model = LoadedModel(saved.trained, device=device, saved=saved, data_dir=data_dir)
        call.warnings += [*model.trained.warnings, *model.trained.code.differences()]
    return model
