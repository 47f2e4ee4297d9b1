"""Having Hydra follow the defaults lists, to learn which files count, in which order, and under which key.

Hydra is shown only each file's defaults list. It would merge the values too, but would forget which file set each. That
decides what a relative path starts from, and lets an error name the line.
"""

import contextlib
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, NamedTuple

import hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.object_type import ObjectType
from hydra.core.plugins import Plugins
from hydra.errors import HydraException
from hydra.plugins.config_source import ConfigResult, ConfigSource
from hydra.types import RunMode
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.config.files.catalogue import Catalogue
from gnnrun.cli.config.files.defaults import Prepared
from gnnrun.errors import InputError

VERSION_BASE = "1.3"
SCHEME = "gnnrun"
ROOT = "_gnnrun_"

Lookup = Callable[[str], Prepared | None]
"""Gives the file of a name such as `model/gcn`, if there is one."""


class Included(NamedTuple):
    name: str
    package: tuple[str, ...]
    """The keys under which its values go."""
    top: str
    """The entry of the root's defaults list through which it came in."""


@dataclass(frozen=True)
class Order:
    files: list[Included]
    """A later one wins."""
    choices: dict[str, Any]


_served: ContextVar[tuple[Lookup, Catalogue]] = ContextVar("served")
"""Hydra makes its sources itself, and passes them nothing but a path."""


def follow_defaults(defaults: list[Any], overrides: list[str], lookup: Lookup, catalogue: Catalogue) -> Order:
    """`defaults` is the list to start from, and `overrides` change its choices."""
    Plugins.instance().register(_Source)
    ConfigStore.instance().store(ROOT, {"defaults": defaults, "hydra": {"searchpath": [f"{SCHEME}://"]}})
    token = _served.set((lookup, catalogue))
    try:
        with _own_hydra():
            found = GlobalHydra.instance().config_loader().compute_defaults_list(ROOT, overrides, RunMode.RUN)
    except (HydraException, OmegaConfBaseException, ValueError) as error:
        reason = str(error).partition("Config search path")[0]
        raise InputError(f"A config file is wrong: {' '.join(reason.split())}") from error
    except RecursionError as error:
        raise InputError("A config file includes itself, through its own defaults or another file's.") from error
    finally:
        _served.reset(token)
    parents = {entry.config_path: entry.parent for entry in found.defaults}
    files = []
    for entry in found.defaults:
        package = tuple(entry.package.split(".")) if entry.package else ()
        files.append(Included(entry.config_path, package, _top(entry.config_path, parents)))
    return Order(files, dict(found.overrides.known_choices))


def _top(name: str, parents: dict[str, str | None]) -> str:
    parent = parents.get(name)
    return name if parent is None or parent == ROOT else _top(parent, parents)


class _Source(ConfigSource):
    @staticmethod
    def scheme() -> str:
        return SCHEME

    def available(self) -> bool:
        return True

    def load_config(self, config_path: str) -> ConfigResult:
        lookup, _ = _served.get()
        prepared = lookup(config_path)
        assert prepared is not None  # Hydra has asked `is_config`.
        config = OmegaConf.create({"defaults": prepared.defaults_list()})
        return ConfigResult(self.provider, self.full_path(), config, header={"package": prepared.package})

    def is_config(self, config_path: str) -> bool:
        lookup, _ = _served.get()
        return lookup(config_path) is not None

    def is_group(self, config_path: str) -> bool:
        _, catalogue = _served.get()
        return catalogue.has_group(config_path)

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        """Hydra asks only for the choices to name in an error."""
        _, catalogue = _served.get()
        return [*catalogue.choices(config_path)]


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """A process has one Hydra, and the caller of `gnnrun.run` may be using it. Theirs is set aside meanwhile."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        # This package has no configs. Plain `initialize` would inspect the whole stack, which is slow.
        hydra.initialize_config_module(__name__.rpartition(".")[0], job_name=SCHEME, version_base=VERSION_BASE)
        yield
    finally:
        GlobalHydra.instance().clear()
        if theirs is not None:
            GlobalHydra.instance().initialize(theirs)
