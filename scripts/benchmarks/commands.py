"""Whole commands in fresh processes, beside the usual PyG script and beside the first release."""

import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from benchmarks.cases import Case, Figures, Settings
from benchmarks.processes import AGAINST_RELEASE, Measured, Program, usual_script
from benchmarks.racing import assemble

USUAL = "the usual script"
SMALL = "dataset=cora"
LARGE = "dataset=sbm dataset.size=50000 dataset.dimensions=64"
SAMPLED = "dataset=sbm dataset.size={} dataset.degree=20 model=sage trainer=sampled"
TRAININGS = {
    "`gnnrun layers=2,16`": "layers=2,16",
    "`gnnrun dataset=cora`": SMALL,
    "A sweep of 40 one-epoch jobs": "dataset=cora epochs=1 layers=2,3 seed=range(20)",
    "20 epochs on 50,000 nodes": f"{LARGE} epochs=20",
    "`gnnrun tune`, 8 trials": "tune dataset=texas lr=interval(0.001,0.1) trials=8",
}
ON_A_RUN = {
    "predict": "predict {run} --out {run}.csv",
    "explain": "explain {run} --item 0",
    "probe": "probe {run} stability",
    "report": "report {run}",
    "resume": "resume {run}",
}


def against_usual_script(settings: Settings) -> list[Case]:
    return [
        Case("Cora GCN epoch, 2 layers", partial(_cora_epoch, settings, 2)),
        Case("Cora GCN epoch, 16 layers", partial(_cora_epoch, settings, 16)),
        Case("NCI1 GIN epoch, each with its defaults", partial(_nci1_epoch, settings)),
        Case("`gnnrun dataset=cora layers=2,16 'seed=range(5)'`", partial(_cora_sweep, settings)),
    ]


def against_release(settings: Settings) -> list[Case]:
    cases = [Case(name, partial(_training, settings, line)) for name, line in TRAININGS.items()]
    for size, data in (("Cora", SMALL), ("50,000 nodes", LARGE)):
        cases.append(Case(f"`gnnrun check`, {size}", partial(_command, settings, f"check {data}")))
        cases.append(Case(f"A saved run on {size}", partial(_on_a_run, settings, data)))
    return [
        *cases,
        Case("A sampled epoch, 100,000 nodes", partial(_sampled_epoch, settings)),
        Case("`gnnrun list`", partial(_command, settings, "list")),
        Case("Refusing `dropout=2`", partial(_refusal, settings)),
    ]


def largest(settings: Settings) -> list[Case]:
    """Whether time and memory grow no faster than the graph."""
    lines = {size: f"{SAMPLED.format(size)} epochs=1" for size in (10**5, 10**6)}
    return [
        Case(f"One sampled epoch, whole command, {size:,} nodes", partial(_alone, settings, line))
        for size, line in lines.items()
    ]


def time_and_memory(measured: Measured) -> list[Figures]:
    return [Figures(measured.seconds), Figures(measured.gigabytes, unit="GB", detail="memory")]


def both_programs(settings: Settings) -> tuple[Program, Program]:
    return Program(settings), Program(settings, is_release=True)


def _cora_epoch(settings: Settings, layers: int) -> list[Figures]:
    theirs = float(usual_script(settings, f"cora {_copy_of('Planetoid/Cora')} --layers {layers} --epochs 40").printed)
    ours = Program(settings).seconds_per_epoch(f"dataset=cora layers={layers} epochs=500")
    return [Figures(1000 * ours, 1000 * theirs, USUAL, "ms")]


def _nci1_epoch(settings: Settings) -> list[Figures]:
    script = f"nci1 {_copy_of('TUDataset/NCI1')} --layers 4 --hidden 64 --epochs 7"
    theirs = float(usual_script(settings, script).printed)
    ours = Program(settings).seconds_per_epoch("experiment=nci1_gin split.fold=0 epochs=12")
    return [Figures(1000 * ours, 1000 * theirs, USUAL, "ms")]


def _cora_sweep(settings: Settings) -> list[Figures]:
    theirs = usual_script(settings, f"cora {_copy_of('Planetoid/Cora')} --layers 2 16 --seeds 5")
    ours = Program(settings).train("dataset=cora layers=2,16 seed=range(5)")
    return [Figures(ours.seconds, theirs.seconds, USUAL)]


def _training(settings: Settings, line: str) -> list[Figures]:
    ours, released = (program.train(line).seconds for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _command(settings: Settings, line: str) -> list[Figures]:
    ours, released = (program.command(line).seconds for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _on_a_run(settings: Settings, data: str) -> Iterable[Figures]:
    programs = both_programs(settings)
    for program in programs:
        program.train(f"{data} epochs=5")
    for name, line in ON_A_RUN.items():
        ours, released = (program.command(line.format(run=program.runs()[0])).seconds for program in programs)
        yield Figures(ours, released, AGAINST_RELEASE, detail=f"`{name}`")
    run = programs[0].runs()[0]
    yield Figures(programs[0].command(f"export {run} --out {run}-model").seconds, detail="`export`")


def _sampled_epoch(settings: Settings) -> list[Figures]:
    line = f"{SAMPLED.format(10**5)} epochs=2"
    ours, released = (program.seconds_per_epoch(line) for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _refusal(settings: Settings) -> list[Figures]:
    bad_value, bad_key = (Program(settings).command(line, 2).seconds for line in ("dropout=2", "dropuot=0.2"))
    return [Figures(bad_value, bad_key, "a mistyped key")]


def _alone(settings: Settings, line: str) -> list[Figures]:
    return time_and_memory(Program(settings).train(line))


def _copy_of(folder: str) -> Path:
    """PyG writes beside its raw files, so it gets a copy. Returns the root to give it."""
    if not Path(folder).exists():
        dataset = Path(folder).name.lower()
        data_dir = assemble(f"dataset={dataset}").config.data_dir
        shutil.copytree(Path(data_dir, folder), folder, copy_function=shutil.copyfile)
        for path in [Path(folder), *Path(folder).rglob("*")]:
            path.chmod(0o755)
    return Path(folder).parent
