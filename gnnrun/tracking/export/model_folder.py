"""Writing an MLflow model's folder, with a copy of gnnrun to run it."""

import json
import shutil
import tempfile
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gnnrun.tracking.stores.settings import setting_variables, using_mlflow

if TYPE_CHECKING:
    from mlflow.models import ModelSignature

PACKAGE_FILES = ("*.py", "*.yaml", "*.txt", "*.html", "py.typed")
"""What gnnrun's wheel holds. A working copy may have other files lying about."""
NO_PROJECT_FILES = {"MLFLOW_UV_AUTO_DETECT": "false"}
"""MLflow would add the working directory's uv.lock and pyproject.toml, and install those in place of requirements."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Interface:
    inputs: list[str]
    """The names of tables, and those of the columns of a table that may be sent alone."""
    list_input: str
    """One that is a list. Only a signature with such an input makes MLflow take a dict of tables as one row."""
    param_types: dict[str, str]
    example: pd.DataFrame | dict[str, pd.DataFrame]
    answer: pd.DataFrame


def save_model(
    folder: Path,
    *,
    loader_module: str,
    data: Path,
    interface: Interface,
    requirements: list[str],
    metadata: dict[str, Any],
) -> None:
    """`loader_module` will be given a copy of `data`. With `requirements`, MLflow infers none of its own."""
    with using_mlflow(), setting_variables(NO_PROJECT_FILES), tempfile.TemporaryDirectory() as scratch:
        from mlflow import pyfunc

        pyfunc.save_model(
            str(folder),
            loader_module=loader_module,
            data_path=str(data),
            code_paths=[str(_copy_gnnrun(Path(scratch)))],
            signature=_signature(interface),
            input_example=_as_mlflow_example(interface.example),
            pip_requirements=requirements,
            metadata=metadata,
            model_config={"device": "auto"},
        )


def _signature(interface: Interface) -> "ModelSignature":
    """Each input is optional and of any type, which leaves judging it to gnnrun's readers.

    MLflow's types would refuse much that they take: 3 for 3.0, an id that is a number, or a column of blanks.
    """
    from mlflow.models import ModelSignature, infer_signature
    from mlflow.types.schema import AnyType, Array, ColSpec, ParamSchema, ParamSpec, Schema

    inputs = [ColSpec(AnyType(), name, required=False) for name in interface.inputs if name != interface.list_input]
    inputs.append(ColSpec(Array(AnyType()), interface.list_input, required=False))
    params = [ParamSpec(name, kind, default=None) for name, kind in interface.param_types.items()]
    outputs = infer_signature(model_output=interface.answer).outputs
    return ModelSignature(Schema(inputs), outputs, ParamSchema(params))


def _as_mlflow_example(example: pd.DataFrame | dict[str, pd.DataFrame]) -> Any:
    if isinstance(example, pd.DataFrame):
        return pd.DataFrame(_rows_of(example))
    return {name: _rows_of(table) for name, table in example.items()}


def _rows_of(table: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(table.to_json(orient="records", date_format="iso"))


def _copy_gnnrun(scratch: Path) -> Path:
    """All of it, since it comes first on the path of a process that loads the model, and that may go on to train."""
    copy = scratch / "gnnrun"
    # In an editable install, the configs lie outside the package.
    for package, target in {"gnnrun": copy, "gnnrun.conf": copy / "conf"}.items():
        source = Path(str(resources.files(package) / "__init__.py")).parent
        for file in _files_in(source):
            destination = target / file
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, destination)
    return copy


def _files_in(package: Path) -> list[Path]:
    """Relative to it. Hidden ones, such as an editor's backups, are left out."""
    files = [file.relative_to(package) for pattern in PACKAGE_FILES for file in package.rglob(pattern)]
    return [file for file in files if not any(part.startswith(".") for part in file.parts)]
