"""Whole commands in fresh processes, beside the first release."""

from collections.abc import Callable
from functools import partial

from benchmarks.cases import Case, Figures, Settings
from benchmarks.generated import new_folder
from benchmarks.processes import AGAINST_RELEASE, Program, both_programs

SMALL = "dataset=cora"
LARGE = "dataset=sbm dataset.size=50000 dataset.dimensions=64"
SAMPLED = "dataset=sbm dataset.size={} dataset.degree=20 model=sage trainer=sampled"
DATA = {"Cora": SMALL, "50,000 nodes": LARGE}
SAVED = {name: f"{data} epochs=5" for name, data in DATA.items()}
"""The runs that the commands of `ON_A_RUN` are given."""
ON_A_RUN = {
    "predict": "predict {run} --out {folder}/predictions.csv",
    "explain": "explain {run} --item 0",
    "probe": "probe {run} stability",
    "report": "report {run}",
    "resume": "resume {run}",
}


def cases(settings: Settings) -> list[Case]:
    def training(line: str) -> Callable[[], list[Figures]]:
        return partial(_training, settings, line)

    def command(line: str) -> Callable[[], list[Figures]]:
        return partial(_command, settings, line)

    found = [
        Case("`gnnrun layers=2,16`", training("layers=2,16"), is_target=True),
        Case("`gnnrun dataset=cora`", training(SMALL), is_target=True),
        Case("A sweep of 40 one-epoch jobs", training(f"{SMALL} epochs=1 layers=2,3 seed=range(20)"), is_target=True),
        Case("A sampled epoch, 100,000 nodes", partial(_sampled_epoch, settings), is_target=True),
        Case("Refusing `dropout=2`", partial(_refusal, settings), is_target=True),
        Case("20 epochs on 50,000 nodes", training(f"{LARGE} epochs=20")),
        Case("`gnnrun tune`, 8 trials", training("tune dataset=texas lr=interval(0.001,0.1) trials=8")),
        Case("`gnnrun list`", command("list")),
    ]
    for size, data in DATA.items():
        found.append(Case(f"`gnnrun check`, {size}", command(f"check {data}"), is_target=data == SMALL))
        for name, line in ON_A_RUN.items():
            is_target = data == SMALL and name == "predict"
            found.append(Case(f"`gnnrun {name}`, {size}", partial(_on_a_run, settings, SAVED[size], line), is_target))
        found.append(Case(f"`gnnrun export`, {size}", partial(_export, settings, SAVED[size])))
    return found


def largest(settings: Settings) -> list[Case]:
    """Whether time and memory grow no faster than the graph."""
    lines = {size: f"{SAMPLED.format(size)} epochs=1" for size in (10**5, 10**6)}
    return [
        Case(f"One sampled epoch, whole command, {size:,} nodes", partial(_time_and_memory, settings, line))
        for size, line in lines.items()
    ]


def _training(settings: Settings, line: str) -> list[Figures]:
    ours, released = (program.train(line).seconds for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _command(settings: Settings, line: str) -> list[Figures]:
    ours, released = (program.command(line).seconds for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _on_a_run(settings: Settings, training: str, line: str) -> list[Figures]:
    ours, released = (
        program.command(line.format(run=program.saved_run(training), folder=new_folder())).seconds
        for program in both_programs(settings)
    )
    return [Figures(ours, released, AGAINST_RELEASE)]


def _export(settings: Settings, training: str) -> list[Figures]:
    program = Program(settings)
    return [Figures(program.command(f"export {program.saved_run(training)} --out {new_folder()}/model").seconds)]


def _sampled_epoch(settings: Settings) -> list[Figures]:
    line = f"{SAMPLED.format(10**5)} epochs=2"
    ours, released = (program.seconds_per_epoch(line) for program in both_programs(settings))
    return [Figures(ours, released, AGAINST_RELEASE)]


def _refusal(settings: Settings) -> list[Figures]:
    bad_value, bad_key = (Program(settings).command(line, 2).seconds for line in ("dropout=2", "dropuot=0.2"))
    return [Figures(bad_value, bad_key, "a mistyped key")]


def _time_and_memory(settings: Settings, line: str) -> list[Figures]:
    measured = Program(settings).train(line)
    return [Figures(measured.seconds), Figures(measured.gigabytes, unit="GB", detail="memory")]
