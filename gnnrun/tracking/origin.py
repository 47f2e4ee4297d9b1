"""Who is starting a run, and from which commit."""

import functools
import getpass
from pathlib import Path

from gnnrun.store.config import Config
from gnnrun.store.result import Git, Origin
from gnnrun.system.git import read_status
from gnnrun.tracking.stores.store import Store


def origin_now(config: Config, attempt: int) -> Origin:
    """The repository is that of the working directory, or else of a config folder.

    Calls with the same `attempt` belong to one command, and ask git only once.
    """
    folders = (Path.cwd(), *map(Path, config.config_dirs))
    return Origin(user=_user(), git=_git(folders, attempt), mlflow_store=Store(Path(config.output_dir)).recorded)


@functools.lru_cache(maxsize=1)
def _git(folders: tuple[Path, ...], attempt: int) -> Git | None:
    for folder in folders:
        status = read_status(folder)
        if status is not None:
            return Git(commit=status.commit, branch=status.branch, dirty=status.is_dirty)
    return None


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as a user that has no name.
        return "unknown"
