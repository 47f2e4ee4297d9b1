"""`gnnrun.run` and `gnnrun.load`."""

import statistics
import timeit
from collections.abc import Iterable
from functools import cache, partial

import gnnrun
from benchmarks import generated
from benchmarks.cases import Case, Figures, Settings
from benchmarks.commands import LARGE, SMALL
from benchmarks.processes import AGAINST_RELEASE, Program, both_programs
from benchmarks.racing import in_fork

# The first call pays for the imports and for the empty store.
SECOND_CALL = """
import sys, tempfile, time, gnnrun
with tempfile.TemporaryDirectory() as outputs:
    gnnrun.run("epochs=1", f"output_dir={outputs}", quiet=True)
    started = time.perf_counter()
    gnnrun.run(*sys.argv[1:], f"output_dir={outputs}", quiet=True)
    print(time.perf_counter() - started)
"""


def cases(settings: Settings) -> list[Case]:
    predict = "`model.predict`"
    return [
        Case("A second `gnnrun.run`, Cora", partial(_run, settings, SMALL)),
        Case("A second `gnnrun.run`, 20 epochs on 50,000 nodes", partial(_run, settings, f"{LARGE} epochs=20")),
        Case(f"{predict}, 1,000 nodes, 16 features", partial(_predict, settings, 1000, 16)),
        Case(f"{predict}, 1,000 nodes, 500 features", partial(_predict, settings, 1000, 500)),
        Case(f"{predict}, 1,000 nodes, 10 links for each", partial(_predict, settings, 1000, 16, task="link")),
        Case(f"{predict}, 1,000 nodes, with text", partial(_predict, settings, 1000, 16, with_text=True)),
        Case(f"{predict}, 10,000 nodes, with text", partial(_predict, settings, 10_000, 16, with_text=True)),
        Case(f"{predict}, 100,000 nodes, with text", partial(_predict, settings, 100_000, 16, with_text=True)),
    ]


def _run(settings: Settings, line: str) -> list[Figures]:
    printed = [program.python("-c", SECOND_CALL, *line.split()).printed for program in both_programs(settings)]
    return [Figures(*map(float, printed), AGAINST_RELEASE)]


@cache
def _training_data(num_features: int, with_text: bool) -> str:
    """One small network serves for all sizes that have its columns."""
    tables = generated.network(1000, features=num_features, with_text=with_text)
    return generated.as_options("csv", generated.saved(tables, "csv"))


def _predict(
    settings: Settings, num_nodes: int, num_features: int, with_text: bool = False, task: str = "node"
) -> Iterable[Figures]:
    frames = generated.network(num_nodes, features=num_features, with_text=with_text)
    paths = generated.saved(frames, "csv")
    run = Program(settings).saved_run(f"{_training_data(num_features, with_text)} task={task} epochs=2")

    def milliseconds(tables: dict) -> float:
        model = gnnrun.load(run)
        calls = 5 if num_nodes < 100_000 else 3
        seconds = timeit.repeat(lambda: model.predict(**tables), timer=settings.clock, number=1, repeat=calls)
        return 1000 * statistics.median(seconds)

    for source, tables in (("DataFrames", frames), ("CSV", paths)):
        yield Figures(in_fork(partial(milliseconds, tables)), unit="ms", detail=f"from {source}")
