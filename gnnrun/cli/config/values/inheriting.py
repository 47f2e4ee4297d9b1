"""What a job takes over from the run that `init_from=RUN` names, so that the saved encoder fits it."""

from pathlib import Path
from typing import Any

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import Composition
from gnnrun.cli.config.files.saved import Saved
from gnnrun.cli.config.marks import KnownMarks, absolute_path
from gnnrun.cli.config.overrides import Argument, read_axis
from gnnrun.cli.config.resolving import Place
from gnnrun.cli.config.values.composing import Values
from gnnrun.store.config import Config
from gnnrun.store.spelling import IN_MLFLOW, escaped


def encoder_options(arguments: dict[str, Argument], composition: Composition, configs: Configs) -> dict[str, Any]:
    """The model and the options that its weights are tied to. Of several runs, the first counts.

    Without an argument, `init_from` is as the files have it.
    """
    given = [arguments[key] for key in ("init_from", "output_dir") if key in arguments]
    first = [read_axis(KnownMarks().quote(argument, []))[0] for argument in given]
    path = source_of(Values(composition, first, Place(), configs), configs)
    source = _config_of(path) if isinstance(path, str) else None
    if source is None:
        return {}
    options = source.architecture()
    if "." in str(options.get("model.conv", "")):  # The run may be a stranger's, so only the user can name a class.
        del options["model.conv"]
    if source.transform.inner_targets or not source.transform.is_built_in:  # The same holds for a list of transforms.
        options = {key: value for key, value in options.items() if key.partition(".")[0] != "transform"}
    return escaped(options)


def source_of(values: Values, configs: Configs) -> Any:
    """The folder that `init_from` names. Only the user can have it fetched, and not somebody else's run or search."""
    origin = values.origins.get("init_from")
    path = absolute_path(values.value_of("init_from"), origin)
    if not (isinstance(path, str) and path.startswith(IN_MLFLOW) and configs.may_ask_mlflow):
        return path
    if origin is not None and (not origin.counts_as_typed or isinstance(configs.primary, Saved)):
        raise origin.refusal(f"this file cannot have a run fetched from MLflow. Type init_from={path}.")
    from gnnrun.tracking.fetch import run_folder_of

    values.settle_folders()
    return str(run_folder_of(path, Path(values.value_of("output_dir"))).path)


def with_atom_features(config: Config) -> Config:
    """The encoder must get its atoms' features as it learned them."""
    if not config.init_from or "atom_features" not in config.dataset.options:
        return config
    source = _config_of(config.init_from)
    if source is None or not source.dataset.options.get("atom_features"):
        return config
    return config.with_values({"dataset.atom_features": source.dataset.options["atom_features"]})


def _config_of(path: str) -> Config | None:
    """None if there is no such run, which the job's checks will report, or if it is still to come in this sweep."""
    from gnnrun.store.folders import RunFolder  # Brings in pandas, which only `init_from` needs this early.

    run = RunFolder(Path(path))
    return run.result().config if run.exists else None
