"""Reads a page of the docs as steps, and takes them as a reader would: writes its files and runs its examples.

A page marks a file to write as ```` ```python title="mine/ring.py" ````. It asks for generated data with a comment
such as `<!-- files: series -->`, which names functions of sample_files.py.
"""

import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import sample_files
from helpers import CONFIGS, ROOT

from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.cli.main import COMMANDS
from gnnrun.runs.options.components import load_components

PAGES = {path.name: path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
RELEASED_EXAMPLES = ROOT / "tests/format1/released_docs.txt"
REAL_DATA = os.environ.get("GNNRUN_DATA")
BLOCK = re.compile(r'<!-- files: (.*?) -->|^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)


@dataclass(frozen=True)
class SampleData:
    """The files that this function of sample_files.py writes."""

    name: str


@dataclass(frozen=True)
class File:
    name: str
    text: str

    def write(self):
        Path(self.name).parent.mkdir(parents=True, exist_ok=True)
        Path(self.name).write_text(self.text, "utf-8")


@dataclass(frozen=True)
class Python:
    text: str


@dataclass(frozen=True)
class Command:
    """A command of gnnrun, without the program's name."""

    words: tuple[str, ...]

    @property
    def text(self):
        return " ".join(self.words)

    @property
    def trains(self):
        if {"--cfg", "--help"} & set(self.words):
            return False
        return not self.words or self.words[0] == "tune" or self.words[0] not in COMMANDS

    @property
    def needs_a_cluster(self):
        return "hydra/launcher" in self.text

    @property
    def needs_public_data(self):
        if "--config-dir" in self.words:  # Its experiments are the page's own.
            return False
        return any(re.match(r"experiment=|dataset=(cora|mutag|dsads)", word) for word in self.words)

    def shortened(self):
        """Its words, with two epochs if it trains, and one seed for a recipe."""
        if not self.trains or "epochs=0" in self.words:
            return list(self.words)
        words = [word for word in self.words if not word.startswith("epochs=")]
        warms_up = any(word.startswith("trainer.warmup=") for word in words)
        words.append("epochs=8" if warms_up else "epochs=2")
        keys = {word.partition("=")[0] for word in words}
        if "experiment" in keys and "seed" not in keys:
            words.append("seed=0")
        if self.text == "experiment=depth":
            words.append("layers=2")
        return words


def page_text(name):
    return PAGES[name].read_text("utf-8")


def released_pages():
    """The examples of gnnrun 0.1.0's docs, by page."""
    _, *parts = re.split(r"^=== (.*)\n", RELEASED_EXAMPLES.read_text("utf-8"), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def steps_of(text):
    steps = []
    for sample_names, language, title, body in BLOCK.findall(text):
        if sample_names:
            steps += [SampleData(name) for name in sample_names.split()]
        elif title:
            steps.append(File(title, body))
        elif language == "python":
            steps.append(Python(body))
        elif language == "sh":
            steps += _commands_in(body)
    return steps


def _commands_in(script):
    lines = [shlex.split(line, comments=True) for line in script.splitlines()]
    return [Command(tuple(words[1:])) for words in lines if words and words[0] in ("gnnrun", "scripts/run")]


def shown_block(text, containing):
    """The block of output, or of a file's first lines, that holds these words."""
    blocks = [body for _, language, _, body in BLOCK.findall(text) if not language]
    (block,) = [body for body in blocks if containing in body]
    return block


class Reader:
    """Somebody who follows a page from the top, and puts their latest folders in place of RUN and SWEEP."""

    def __init__(self, gnnrun, monkeypatch):
        self.gnnrun = gnnrun
        self.run = None
        self.sweep = None
        monkeypatch.setenv("GNNRUN_DATA", REAL_DATA or "no-data")
        # Every page may take for granted that there is a network, as tables and as arrays.
        sample_files.network()
        x = np.random.default_rng(0).random((30, 2))
        np.savez("graph.npz", x=x, y=np.arange(30) % 2, edge_index=np.arange(30).reshape(2, -1))

    def take(self, step):
        """Returns a command's outcome, or the variables of a Python example. It is None if nothing was run."""
        match step:
            case SampleData():
                getattr(sample_files, step.name)()
            case File():
                step.write()
            case Python():
                variables = {}
                exec(step.text, variables)
                return variables
            case Command():
                return self._run(step)
        return None

    def _run(self, command):
        if command.text == "ui":  # It serves until it is stopped, and has a test of its own.
            return None
        if command.needs_a_cluster or (command.needs_public_data and not REAL_DATA):
            _check_options(command)
            return None
        words = [word.replace("RUN", str(self.run)).replace("SWEEP", str(self.sweep)) for word in command.shortened()]
        outcome = self.gnnrun("", *words)
        if outcome.runs:
            self.run = outcome.runs[-1]
        if len(outcome.runs) > 1:
            self.sweep = outcome.sweep
        return outcome


def _check_options(command):
    """What can be checked of a command that cannot run here."""
    options, _ = split_launch_options(list(command.words))
    for job in plan_jobs(options, CONFIGS):
        assert load_components(job.config)
