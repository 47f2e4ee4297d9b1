"""Asking git about a folder, without running anything that the folder's repository names.

A repository's own config can make `git status` start programs: a file system monitor, filters, hooks, a download of
missing objects, and the same again in each submodule. The folder may have come from somebody else, so all are off.
"""

import os
import subprocess
from pathlib import Path
from typing import NamedTuple

SECONDS = 10
STATUS = ("status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--no-renames", "--untracked-files=no")
WITHOUT_ENTERING_SUBMODULES = "--ignore-submodules=dirty"
SAFE_CONFIG = {"core.fsmonitor": "", "core.hooksPath": os.devnull}
SAFE_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
USERS_OWN_SCOPES = ("system", "global", "command")


class GitStatus(NamedTuple):
    commit: str
    branch: str | None
    is_dirty: bool
    """Whether a tracked file differs from the commit. Untracked files, such as the outputs folder, do not count."""


def read_status(folder: Path) -> GitStatus | None:
    """None without git, outside a repository, before its first commit, and if git is slow or refuses."""
    try:
        config = SAFE_CONFIG | dict.fromkeys(_filters_of_repository(folder), "")
        lines = _git(folder, (*STATUS, WITHOUT_ENTERING_SUBMODULES), config).splitlines()
    except (OSError, subprocess.SubprocessError):
        return None
    headers = dict(line.removeprefix("# ").split(" ", 1) for line in lines if line.startswith("# "))
    commit = headers["branch.oid"]
    if commit == "(initial)":
        return None
    branch = None if headers["branch.head"] == "(detached)" else headers["branch.head"]
    return GitStatus(commit, branch, is_dirty=any(not line.startswith("# ") for line in lines))


def _filters_of_repository(folder: Path) -> list[str]:
    """The keys that set up filters. Those from the user's own config, such as Git LFS, are left to run."""
    fields = _git(folder, ("config", "--list", "--name-only", "--show-scope", "--null"), {}).split("\0")
    scoped_keys = zip(fields[0::2], fields[1::2], strict=False)
    return [key for scope, key in scoped_keys if key.startswith("filter.") and scope not in USERS_OWN_SCOPES]


def _git(folder: Path, arguments: tuple[str, ...], config: dict[str, str]) -> str:
    """`--config-env` takes any key, where `-c` would cut one at an `=`. A git too old to know it refuses to run."""
    variables = {**os.environ, **SAFE_VARIABLES}
    options = []
    for number, (key, value) in enumerate(config.items()):
        variables[f"GNNRUN_GIT_{number}"] = value
        options.append(f"--config-env={key}=GNNRUN_GIT_{number}")
    command = ["git", "-C", str(folder), *options, *arguments]
    done = subprocess.run(
        command, env=variables, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS, check=True
    )
    return os.fsdecode(done.stdout)
