"""gnnrun's commands beside the scripts that people usually write with PyG, each in a fresh process.

Epochs are on the clock even with `--busy`, since that is how a run records them.
"""

import shutil
import statistics
from functools import partial
from pathlib import Path

from benchmarks.cases import Case, Figures, Settings
from benchmarks.processes import HERE, Measured, Program
from benchmarks.racing import assemble

USUAL = "the usual script"
NUM_SEEDS = 5


def cases(settings: Settings) -> list[Case]:
    measures = {
        "Cora GCN epoch, 2 layers": partial(_cora_epoch, settings, 2),
        "Cora GCN epoch, 16 layers": partial(_cora_epoch, settings, 16),
        "NCI1 GIN epoch, each with its defaults": partial(_nci1_epoch, settings, ""),
        "NCI1 GIN epoch, with `trainer.threads=2`": partial(_nci1_epoch, settings, "trainer.threads=2"),
        f"`gnnrun dataset=cora layers=2,16 'seed=range({NUM_SEEDS})'`": partial(_cora_sweep, settings),
    }
    return [Case(name, measure, is_target=True) for name, measure in measures.items()]


def _cora_epoch(settings: Settings, layers: int) -> list[Figures]:
    theirs = _median_epoch(_script(settings, "Planetoid/Cora", f"--layers {layers} --epochs 20"))
    ours = Program(settings).seconds_per_epoch(f"dataset=cora layers={layers} epochs=500")
    return [Figures(1000 * ours, 1000 * theirs, USUAL, "ms")]


def _nci1_epoch(settings: Settings, options: str) -> list[Figures]:
    theirs = _median_epoch(_script(settings, "TUDataset/NCI1", "--layers 4 --hidden 64 --epochs 5"))
    ours = Program(settings).seconds_per_epoch(f"experiment=nci1_gin split.fold=0 epochs=12 {options}")
    return [Figures(1000 * ours, 1000 * theirs, USUAL, "ms")]


def _cora_sweep(settings: Settings) -> list[Figures]:
    """Each seed is the same work for the script, which would take minutes over all of them."""
    clock = "process_time" if settings.is_busy else "perf_counter"
    one_seed = _script(settings, "Planetoid/Cora", f"--layers 2 16 --clock {clock}")
    theirs = one_seed.seconds + (NUM_SEEDS - 1) * sum(_epochs(one_seed))
    ours = Program(settings).train(f"dataset=cora layers=2,16 seed=range({NUM_SEEDS})")
    return [Figures(ours.seconds, theirs, f"{USUAL}, with one seed's training counted {NUM_SEEDS} times")]


def _script(settings: Settings, folder: str, options: str) -> Measured:
    """PyG writes beside its raw files, so it gets a copy of that folder of data."""
    copy = Path(folder)
    name = copy.name.lower()
    if not copy.exists():
        data_dir = assemble(f"dataset={name}").config.data_dir
        shutil.copytree(Path(data_dir, folder), copy, copy_function=shutil.copyfile)
        for path in [copy, *copy.rglob("*")]:
            path.chmod(0o755)
    return Program(settings).python(HERE / "usual_script.py", name, copy.parent, *options.split())


def _epochs(script: Measured) -> list[float]:
    return [float(seconds) for seconds in script.printed.split()]


def _median_epoch(script: Measured) -> float:
    return statistics.median(_epochs(script))
