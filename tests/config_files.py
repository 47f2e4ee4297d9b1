"""Writing config files, and planning the jobs that a command line makes of them."""

import shlex
import textwrap
from pathlib import Path

import pytest

from gnnrun.cli.command_line import read_command_line
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.startup import one_command
from gnnrun.errors import InputError

TINY_FILE = "dataset: sbm\ndataset.size: 120\nepochs: 3\n"


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), "utf-8")
    return path


def read(line, command=""):
    return read_command_line(command, "", shlex.split(line))


def jobs_of(line):
    with one_command():
        parsed = read(line)
        with parsed.session.applied():
            return plan_jobs(parsed.overrides, parsed.configs)


def values_of(line, *keys):
    """For each job, the values of these keys."""
    rows = [[job.config.flatten().get(key) for key in keys] for job in jobs_of(line)]
    return [tuple(row) if len(keys) > 1 else row[0] for row in rows]


def refusal(line):
    with pytest.raises(InputError) as caught:
        jobs_of(line)
    return str(caught.value)


def here(name):
    return str(Path.cwd() / name)
