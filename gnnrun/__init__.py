"""gnnrun: an experiment runner for graph neural networks."""

# Not imported from `typing`: under `python -m gnnrun`, an import here would look in the working directory first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from os import PathLike

    from gnnrun.inference.loaded import LoadedModel
    from gnnrun.sweeps.results import Results


def run(
    *overrides: "str | PathLike[str]",
    config_dir: "str | PathLike[str] | None" = None,
    config_path: "str | PathLike[str] | None" = None,
    config_name: str | None = None,
    trust: bool = False,
    quiet: bool = False,
) -> "Results":
    """Do what `gnnrun OVERRIDES...` does, and return the summary table and the runs.

    One of `overrides` may be a config file of your own. `config_dir`, `config_path`, `config_name` and `trust` are the
    flags of those names, and `quiet` prints nothing.
    Raises `gnnrun.errors.InputError` for a bad option or bad data, before any run starts.
    """
    from gnnrun.cli.commands.train import train_from_python  # Imported here so that `gnnrun --help` stays quick.

    flags = {"--config-dir": config_dir, "--config-path": config_path, "--config-name": config_name}
    arguments = [word for flag, value in flags.items() if value for word in (flag, str(value))]
    if trust:
        arguments.append("--trust")
    return train_from_python([*arguments, *map(str, overrides)], quiet)


def load(
    run: "str | PathLike[str]",
    *,
    trust: bool = False,
    device: str = "auto",
    data_dir: "str | PathLike[str] | None" = None,
) -> "LoadedModel":
    """The model of a finished run, whose `predict` and `embed` take DataFrames or paths. It needs no training data.

    `run` is the run's folder, or `runs:/<id>` in MLflow. `trust` allows the run to load classes from outside gnnrun.
    `data_dir` is where a public data set lies, if the model is to be applied to its own data on another machine.
    Raises `gnnrun.errors.InputError` if there is no such model.
    """
    from gnnrun.inference import loading

    return loading.load(run, trust, device, data_dir)
