"""Which options make a setting, and which only say where a run happens, how it is filed or what it does afterwards.

Tables, searches and `gnnrun resume` all ask here, so that they agree on which runs are the same.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # It brings in pydantic, for which the answer to a mistyped option should not wait.
    from gnnrun.store.config import Config

REPLICATES = ("seed", "split.fold")
"""Runs that differ only in these are repeats of one setting."""
NAMING = ("experiment", "variant")
"""Each names a set of other options, and has no effect but theirs."""
EXTRAS = ("refit", "probes")
"""Work that a run does once it has been scored."""

REFERENCE = "task.reference"
"""It changes what a run is compared with, and not the run's own scores."""
BOOSTING_CHOICES = ("auto", "none", "boosting")
"""Runs with any of these for `REFERENCE` share a row, so a run from before boosting pools with one made today."""

FOLDERS = ("data_dir", "output_dir")
CONFIG_SOURCES = ("config_dirs", "config_file")
"""Where a config was read from. gnnrun records them, and no override sets them."""
BOOKKEEPING = ("device", *FOLDERS, *CONFIG_SOURCES, "mlflow")


def is_bookkeeping(key: str) -> bool:
    """Whether the option says where a job runs, reads, writes or is filed, and not what it does."""
    return key.partition(".")[0] in BOOKKEEPING


def affects_scores(key: str) -> bool:
    return not is_bookkeeping(key) and key not in (*EXTRAS, REFERENCE)


def training_options(config: "Config") -> dict[str, Any]:
    """Equal for two runs that train and score the same model on the same data, seed and fold."""
    options = config.flatten().items()
    return {key: value for key, value in options if value is not None and _makes_a_setting(key, value)}


def _makes_a_setting(key: str, value: Any) -> bool:
    if key == REFERENCE:
        return value not in BOOSTING_CHOICES
    return affects_scores(key) and key not in NAMING
