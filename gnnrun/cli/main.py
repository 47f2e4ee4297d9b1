"""The entry point. It imports next to nothing, so that `--help` answers at once."""

import importlib
import os
import sys
import warnings

from gnnrun.cli import exit_status
from gnnrun.cli.startup import one_command, take_over_process
from gnnrun.errors import InputError, TrainingError, suggest
from gnnrun.processes.places import place_from_outside
from gnnrun.system.failures import OUT_OF_MEMORY, is_out_of_memory
from gnnrun.system.lifetime import exit_with

COMMANDS = ("list", "check", "ui", "report", "resume", "predict", "probe", "explain", "tune", "export")
"""Each has a module of its name in `commands`, whose `command(arguments)` returns the exit status."""
TRAINING_COMMANDS = ("tune", "resume")
FLAGS_THAT_ONLY_PRINT = (
    "-h",
    "--help",
    "help",
    "--version",
    "--hydra-help",
    "-sc",
    "--shell-completion",
    "-c",
    "--cfg",
)
EACH_ALONE = "trainer.processes=1"
"""With this, the processes that torchrun or Slurm has started form no team."""

HELP = """\
gnnrun trains graph neural networks and tells you what the results mean.

Usage:
  gnnrun [key=value ...]         Train and evaluate. Several values make a sweep
  gnnrun FILE.yaml [key=value]   Run your own config file, or repeat a run
  gnnrun list [GROUP]            Show the data sets, models and other choices
  gnnrun check [key=value ...]   Describe the data and its problems
  gnnrun tune key=space ...      Search for the best options
  gnnrun resume [FOLDER]         Finish what was interrupted, or extend a sweep
  gnnrun report [FOLDER ...]     Rebuild the table and plots, or write LaTeX
  gnnrun ui [FOLDER]             Open the curves in MLflow
  gnnrun predict RUN --out FILE  Apply a saved run to its own data or new files
  gnnrun explain RUN --item ID   Show what drove one prediction
  gnnrun probe RUN NAME          Measure stability, transfer and the like
  gnnrun export RUN --out DIR    Write an MLflow model, or register one

Examples:
  gnnrun layers=2,16                                 Does depth help?
  gnnrun dataset=cora model=gcn,gat 'seed=range(5)'  Two models, five seeds each
  gnnrun experiment=oversmoothing                    A ready-made study
  gnnrun dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv \\
    dataset.label=topic                              Your own graph
  gnnrun dataset=tables dataset.schema=shop.yaml     Linked tables, with times
  gnnrun dataset=ratings dataset.path=clicks.csv     Recommend items to users
  gnnrun trainer=sampled trainer.processes=2         One run on two processes

Groups:    dataset graph transform split task model trainer experiment
Model:     layers hidden dropout self_loops normalization aggregation skip
           feature_norm drop_edge pooling init_from freeze
Training:  epochs lr weight_decay trainer.patience seed split_seed refit probes
Where:     device jobs trainer.processes hydra/launcher data_dir output_dir
MLflow:    mlflow.experiment mlflow.run_name mlflow.tags mlflow.tracking_uri

Flags:
  --cfg job           Print what would run, with every option, and stop
  --config-name NAME  Start from your own NAME.yaml, here or in --config-path
  --config-dir DIR    Add your own config files and classes
  --trust             Allow a saved run to load classes from outside gnnrun
  --version, --help   Each command has a --help too, and Hydra has --hydra-help

For completion with Tab in bash: eval "$(gnnrun -sc install=bash)"
Exit status: 0 done, 1 a run failed, 2 bad option or data, 130 interrupted."""


def run_command() -> None:
    """What the shell starts, as `gnnrun` or as `python -m gnnrun`."""
    take_over_process()
    exit_with(lambda: main(sys.argv[1:]))


def main(arguments: list[str]) -> int:
    """Run one command line, and return its exit status. Only a fault in gnnrun itself ends in a traceback."""
    try:
        place = place_from_outside() if _may_share_a_run(arguments) else None
        if place is None:
            return _dispatch(arguments)
        from gnnrun.runs.team.leading import lead_or_follow

        return lead_or_follow(place, arguments, lambda: _dispatch(arguments))
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return exit_status.INTERRUPTED
    except InputError as error:
        _print_errors(*error.args)
        return exit_status.BAD_INPUT
    except Exception as error:
        if is_out_of_memory(error):
            _print_errors(OUT_OF_MEMORY)
        elif isinstance(error, TrainingError | OSError):
            _print_errors(str(error))
        else:
            raise
        return exit_status.FAILED


def _may_share_a_run(arguments: list[str]) -> bool:
    """A command that trains nothing waits for no other process, so it works in the shell of `srun --pty bash`."""
    first = arguments[0] if arguments else ""
    if first in COMMANDS and first not in TRAINING_COMMANDS:
        return False
    only_prints = any(argument.partition("=")[0] in FLAGS_THAT_ONLY_PRINT for argument in arguments)
    return not only_prints and EACH_ALONE not in arguments


def _dispatch(arguments: list[str]) -> int:
    first = arguments[0] if arguments else ""
    asks_for_help = "-h" in arguments or "--help" in arguments or arguments == ["help"]
    if asks_for_help and first not in COMMANDS:
        print(HELP)
        return exit_status.DONE
    if "--version" in arguments:
        from importlib.metadata import version

        print(f"gnnrun {version('gnnrun')}")
        return exit_status.DONE
    if first in ("-sc", "--shell-completion") and arguments[-1].startswith("query="):
        from gnnrun.cli.completion import completions

        print(*completions(os.environ.get("COMP_LINE", ""), COMMANDS), sep="\n")
        return exit_status.DONE
    if first in COMMANDS:
        return _run(first, arguments[1:])
    if first.isidentifier():
        raise InputError(f"{first} is neither a command nor key=value. {suggest(first, COMMANDS)}")
    return _run("train", arguments)


def _run(name: str, arguments: list[str]) -> int:
    with one_command(), warnings.catch_warnings(action="ignore"):
        module = importlib.import_module(f"gnnrun.cli.commands.{name}")
        return module.command(arguments)


def _print_errors(*problems: str) -> None:
    from gnnrun.cli.console import fail

    fail(problems)
