"""Each setting under `hydra` takes effect, or asks for what gnnrun does anyway, or is refused with advice."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from gnnrun.cli.config.files.merging import SEARCH_OPTIONS, TRACKING_URI
from gnnrun.cli.config.setting import Setting
from gnnrun.errors import suggest
from gnnrun.store.spelling import as_typed

TAKEN = (
    *("jobs", TRACKING_URI, *SEARCH_OPTIONS),
    *("hydra/launcher", "hydra.launcher.*", "hydra.run.dir", "hydra.sweep.dir", "hydra.callbacks.*.*"),
    *("hydra.job.name", "hydra.job.env_set.*", "hydra.job.env_copy"),
    *(f"hydra.job.config.override_dirname.{name}" for name in ("kv_sep", "item_sep", "exclude_keys")),
)
SO_ANYWAY = {
    "hydra.mode": ("run", "multirun"),
    "hydra.job.chdir": ("false",),
    "hydra.verbose": ("false",),
    "hydra.output_subdir": (".hydra",),
    "hydra/sweeper": ("basic",),
    "hydra/output": ("default",),
    "hydra/*_logging": ("default", "disabled", "none"),
}
"""Values that ask for what happens without them."""
ADVICE = {
    "hydra.mode": "It is RUN or MULTIRUN, and is not needed: several values make a sweep.",
    "hydra.job.chdir": "gnnrun stays where it is, and gives each run a folder in output_dir. Leave it out.",
    "hydra.output_subdir": "Every run keeps its overrides in .hydra. Leave it out.",
    "hydra.sweep.subdir": "gnnrun names each run's folder itself. Leave it out, or name runs with mlflow.run_name.",
    "hydra[./]output": "Use output_dir=FOLDER.",
    "hydra.searchpath": "Set it in the primary config, or use --config-dir FOLDER.",
    "hydra.sweeper.max_batch_size": "jobs=N says how many runs go on at a time.",
    "hydra[./]sweeper*": "Axes go under hydra.sweeper.params. To search, use `gnnrun tune` with trials=N.",
    "hydra[./]*_logging*": "gnnrun prints its own progress, and keeps each run's record in its folder. Leave it out.",
    "hydra.verbose": "`--cfg job` shows what would run, and `gnnrun check` describes the data. Leave it out.",
    "hydra/callbacks": "There is no such file in hydra/callbacks of your config folders.",
    "hydra.callbacks*": "Give each callback a name and a class, as in hydra.callbacks.NAME._target_=module.Class.",
    "hydra.job.env_set": "Give each variable a name, as in hydra.job.env_set.OMP_NUM_THREADS=4.",
    "hydra.launcher": "Choose a launcher with hydra/launcher=NAME.",
    "hydra[./]*help*": "gnnrun has its own --help. Leave it out.",
}


def session_problems(settings: Iterable[Setting]) -> list[str]:
    return [setting.located(_problem(setting.key)) for setting in settings if not _is_accepted(setting)]


def _is_accepted(setting: Setting) -> bool:
    if any(fnmatchcase(setting.key, pattern) for pattern in TAKEN):
        return True
    if setting.value is None:  # It takes back what an earlier file has set.
        return setting.key != "hydra.output_subdir"
    value = as_typed(setting.value).lower()
    return any(fnmatchcase(setting.key, pattern) and value in values for pattern, values in SO_ANYWAY.items())


def _problem(key: str) -> str:
    for pattern, advice in ADVICE.items():
        if fnmatchcase(key, pattern):
            return f"{key} cannot take effect. {advice}"
    known = [pattern.replace(".*", "") for pattern in TAKEN if pattern.startswith("hydra")]
    start = ".".join(key.split(".")[:3])  # So that `hydra.job.envset.NAME` finds its match.
    return f"{key} is not a setting that gnnrun takes. {suggest(start, [*known, 'hydra.sweeper.params'])}"
