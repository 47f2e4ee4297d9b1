"""gnnrun: an experiment runner for graph neural networks."""

# Not imported from `typing`: under `python -m gnnrun`, an import here would look in the working directory first.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gnnrun.sweeps.results import Results


def run(*overrides: str, config_dir: str | None = None, quiet: bool = False) -> "Results":
    """Do what `gnnrun OVERRIDES...` does, and return the summary table and the runs.

    `config_dir` is a folder of your own config files and classes, and `quiet` prints nothing.
    Raises `gnnrun.errors.InputError` for a bad option or bad data, before any run starts.
    """
    from gnnrun.cli.commands.train import train_from_python  # Imported here so that `gnnrun --help` stays quick.

    return train_from_python(list(overrides), config_dir=config_dir, quiet=quiet)
