"""What a job takes over from the run that `init_from=RUN` names, so that the saved encoder fits it."""

from pathlib import Path

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.marks import ROOT_MARKS
from gnnrun.cli.config.overrides import Argument, read_axis
from gnnrun.cli.config.quoting import quote_argument
from gnnrun.store.config import Config
from gnnrun.store.spelling import as_typed


def encoder_options(init_from: Argument) -> list[str]:
    """The model and the options that its weights are tied to, as `key=value`. Of several runs, the first counts."""
    first, *_ = read_axis(quote_argument(init_from, ROOT_MARKS["init_from"]))
    source = _config_of(absolute(first.value))
    if source is None:
        return []
    return [f"{key}={as_typed(value)}" for key, value in source.architecture().items()]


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
