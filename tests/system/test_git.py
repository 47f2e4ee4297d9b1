"""The commit of a folder is found without running what its repository names."""

import os
import subprocess
from pathlib import Path

import pytest

from gnnrun.system.git import read_status

HERE = Path()


def git(*arguments, folder="."):
    command = ["git", "-C", folder, "-c", "user.name=A", "-c", "user.email=a@example.org", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def commit_in(folder):
    git("init", "--initial-branch=trunk", folder)
    Path(folder, "model.py").write_text("one")
    git("add", ".", folder=folder)
    git("commit", "-m", "First", folder=folder)


def test_the_commit_the_branch_and_whether_a_tracked_file_changed():
    assert read_status(HERE) is None
    git("init", "--initial-branch=trunk")
    assert read_status(HERE) is None
    commit_in(".")
    commit = git("rev-parse", "HEAD")
    Path("untracked").mkdir()
    Path("untracked/file").touch()
    assert read_status(Path("untracked")) == (commit, "trunk", False)
    git("checkout", "--detach")
    Path("model.py").write_text("two")
    assert read_status(HERE) == (commit, None, True)


def test_there_is_none_without_git(monkeypatch):
    commit_in(".")
    monkeypatch.setenv("PATH", "")
    assert read_status(HERE) is None


@pytest.mark.parametrize("repository", [".", "submodule"])
@pytest.mark.parametrize("key", ["core.fsmonitor", "filter.a=b.clean", "filter.a=b.process", "core.hooksPath"])
def test_no_program_of_the_repository_is_run(repository, key):
    commit_in("submodule")
    commit_in(".")
    mark = Path("was-run").resolve()
    program = Path("hooks/post-index-change").resolve()
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\ntouch '{mark}'\nexit 1\n")
    program.chmod(0o755)
    Path(repository, ".git/info").mkdir(exist_ok=True)
    Path(repository, ".git/info/attributes").write_text("* filter=a=b")
    git("config", "--file", ".git/included", key, str(program.parent if "hooks" in key else program), folder=repository)
    git("config", "include.path", "included", folder=repository)
    os.utime(Path(repository, "model.py"), (0, 0))  # Git must now read the file to know whether it changed.

    assert read_status(HERE) == (git("rev-parse", "HEAD"), "trunk", False)
    assert not mark.exists()
    subprocess.run(["git", "-C", repository, "status"], capture_output=True)
    assert mark.exists(), "git itself would have run it"
