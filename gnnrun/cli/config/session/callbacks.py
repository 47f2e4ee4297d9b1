"""Hydra's callbacks, called before and after a sweep and each of its runs."""

import contextlib
import logging
import pickle
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hydra.core.utils import JobReturn, JobStatus
from hydra.errors import InstantiationException
from hydra.experimental.callback import Callback
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.resolving import Place, hydra_values
from gnnrun.cli.config.session.options import Session
from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.execute import execute
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned
from gnnrun.store.spelling import GROUPS, escaped
from gnnrun.sweeps.launchers.hooks import Hooks


class Callbacks(Hooks):
    """As in Hydra, one that raises costs a warning and no run, and those for an end are called in reverse order."""

    def __init__(self, session: Session, configs: Configs) -> None:
        self._settings = session.hydra
        self._settings.get("job", {}).pop("env_set", None)  # It may hold a secret, and a callback may save its config.
        self._callbacks = [_make(name, options, configs) for name, options in self._settings["callbacks"].items()]
        self._sweep_folder = Path()
        if session.launch.needs_workers:
            _require_picklable(self._callbacks)

    @contextlib.contextmanager
    def around_sweep(self, folder: Path, plan: list[Planned], reporter: Reporter) -> Iterator[None]:
        self._sweep_folder = folder
        kind = "multirun" if len(plan) > 1 else "run"
        config = self._config(plan[0], Place(None, len(plan), plan[0].job.overrides), folder)
        self._notify(f"on_{kind}_start", reporter, config=config)
        try:
            yield
        finally:
            self._notify(f"on_{kind}_end", reporter, config=config)

    @contextlib.contextmanager
    def around_run(self, plan: list[Planned], index: int, reporter: Reporter) -> Iterator[None]:
        planned = plan[index]
        config = self._config(planned, Place(index, len(plan), planned.job.overrides), planned.run.path)
        self._notify("on_job_start", reporter, config=config, task_function=execute)
        yield
        self._notify("on_job_end", reporter, config=config, job_return=_job_return(planned, config))

    def _config(self, planned: Planned, place: Place, folder: Path) -> DictConfig:
        """The job's config, with Hydra's part. `folder` is made, since a callback may write to it."""
        folder.mkdir(parents=True, exist_ok=True)
        config = planned.job.config
        choices = {group: config.section(group).choice for group in GROUPS} | {"experiment": config.experiment}
        config_file = None if config.config_file is None else Path(config.config_file)
        hydra = hydra_values(escaped(self._settings), choices, config_file, place)
        hydra["run"] = {"dir": escaped(str(planned.run.path))}
        hydra["sweep"] = {"dir": escaped(str(self._sweep_folder))}
        hydra["runtime"]["output_dir"] = escaped(str(folder))
        return OmegaConf.create({**escaped(config.to_plain()), "hydra": hydra})

    def _notify(self, event: str, reporter: Reporter, **arguments: Any) -> None:
        callbacks = reversed(self._callbacks) if event.endswith("_end") else self._callbacks
        with _showing_logs(reporter):
            for callback in callbacks:
                try:
                    getattr(callback, event)(**arguments)
                except Exception as error:
                    reporter.warn(f"Callback {type(callback).__name__}.{event} raised {type(error).__name__}: {error}")


def _make(name: str, options: dict[str, Any], configs: Configs) -> Callback:
    label = f"hydra.callbacks.{name}"
    target = options.get("_target_")
    if not isinstance(target, str):
        raise InputError(f"{label} has no _target_. It must name a class.")
    module, _, attribute = target.rpartition(".")
    try:
        source = configs.code.load(module, attribute, [str(folder) for folder in configs.folders])
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise InputError(f"{label}: cannot load {target} ({error}). Its module goes beside the config file.") from error
    if not (isinstance(source, type) and issubclass(source, Callback)):
        raise InputError(f"{label}: _target_ must be a subclass of hydra.experimental.callback.Callback.")
    try:
        return instantiate(escaped(options))
    except InstantiationException as error:
        raise InputError(f"{label}: cannot make {target} ({error.__cause__ or error}).") from error


def _require_picklable(callbacks: list[Callback]) -> None:
    try:
        pickle.dumps(callbacks)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise InputError(f"A callback cannot be sent to other processes ({error}). Run with jobs=1.") from error


def _job_return(planned: Planned, config: DictConfig) -> JobReturn:
    """What a job returns is its metrics."""
    job_return = JobReturn(
        overrides=list(planned.job.overrides),
        cfg=OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"]),
        hydra_cfg=OmegaConf.masked_copy(config, "hydra"),
        working_dir=str(Path.cwd()),
        task_name=config.hydra.job.name,
        status=JobStatus.FAILED,
    )
    result = planned.run.result() if planned.run.exists else None
    if result is not None and result.status == "finished":
        job_return.status = JobStatus.COMPLETED
        job_return.return_value = result.metrics
    else:
        job_return.return_value = TrainingError(None if result is None else result.error)
    return job_return


class _ToReporter(logging.Handler):
    def __init__(self, reporter: Reporter) -> None:
        super().__init__(logging.INFO)
        self._reporter = reporter

    def emit(self, record: logging.LogRecord) -> None:
        if record.getMessage():
            tell = self._reporter.warn if record.levelno >= logging.WARNING else self._reporter.note
            tell(record.getMessage())


@contextlib.contextmanager
def _showing_logs(reporter: Reporter) -> Iterator[None]:
    """Callbacks count on Hydra to print what they log."""
    root = logging.getLogger()
    handler = _ToReporter(reporter)
    level = root.level
    root.addHandler(handler)
    root.setLevel(min(level, logging.INFO))
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.setLevel(level)
