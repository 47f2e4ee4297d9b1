"""The entry point. It imports next to nothing, so that `--help` answers at once."""

import gc
import importlib
import signal
import sys
import warnings

from gnnrun.cli.startup import one_command, tune_memory
from gnnrun.errors import InputError, TrainingError, suggest
from gnnrun.system.failures import OUT_OF_MEMORY, is_out_of_memory
from gnnrun.system.interrupts import interrupt
from gnnrun.system.streams import survive_closed_output

COMMANDS = ("list", "check", "ui", "report", "resume", "predict", "probe", "explain", "tune")
HELP = """\
gnnrun trains graph neural networks and tells you what the results mean.

Usage:
  gnnrun [key=value ...]            Train and evaluate. Several values make a sweep.
  gnnrun list [GROUP]               Show the data sets, models and other choices.
  gnnrun check [key=value ...]      Describe the data and its problems, without training.
  gnnrun report [RUN|SWEEP ...]     Rebuild the table and plots; the latest sweep by default.
  gnnrun ui [RUN|SWEEP]             Open the curves in MLflow.
  gnnrun resume [RUN|SWEEP|SEARCH]  Finish what was interrupted; the latest such by default.
  gnnrun predict RUN --out FILE     Apply a saved run to its own data, or to new files.
  gnnrun probe RUN NAME             Measure depth, equivariance, stability or transfer.
  gnnrun explain RUN --item ID      Show what drove one prediction.
  gnnrun tune key=space ...         Search for hyper-parameters.

Examples:
  gnnrun layers=2,16                                  Does depth help?
  gnnrun dataset=cora model=gcn,gat 'seed=range(5)'   Two models, five seeds each.
  gnnrun experiment=oversmoothing                     A ready-made study.
  gnnrun dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.label=topic

Groups:   dataset graph split task model trainer experiment
Options:  layers hidden dropout self_loops normalization aggregation skip feature_norm drop_edge pooling
          epochs lr weight_decay trainer.patience seed device jobs init_from freeze probes data_dir output_dir

Flags:
  --cfg job            Print the config, with every option, and stop.
  --config-dir DIR     Add your own config files and classes.
  --version, --help    Each command has a --help too; --hydra-help shows Hydra's flags.

Exit status: 0 done, 1 a run failed, 2 bad option or data, 130 interrupted."""


def main(arguments: list[str]) -> int:
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in COMMANDS else ("train", arguments)
    if name == "train" and ({"-h", "--help"} & set(rest) or rest == ["help"]):
        print(HELP)
        return 0
    if "--version" in rest:
        from importlib.metadata import version

        print(f"gnnrun {version('gnnrun')}")
        return 0
    try:
        if name == "train" and rest and rest[0].isidentifier():
            raise InputError(f"{rest[0]} is neither a command nor key=value. {suggest(rest[0], COMMANDS)}")
        with one_command(), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return importlib.import_module(f"gnnrun.cli.commands.{name}").command(rest)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        return 130
    except InputError as error:
        return _fail(2, *error.args)
    except Exception as error:
        if is_out_of_memory(error):
            return _fail(1, OUT_OF_MEMORY)
        if isinstance(error, TrainingError | OSError):
            return _fail(1, str(error))
        raise


def run_command() -> None:
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) is not signal.SIG_IGN:  # As under nohup.
            signal.signal(getattr(signal, name), interrupt)
    survive_closed_output()
    tune_memory()
    status = main(sys.argv[1:])
    gc.freeze()  # Python would spend a second on collecting what the system is about to free.
    sys.exit(status)


def _fail(status: int, *problems: str) -> int:
    from gnnrun.cli.console import fail

    fail(problems)
    return status
