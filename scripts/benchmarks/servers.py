"""`gnnrun ui` until it answers, and a call to an exported model, in Python and over HTTP."""

import contextlib
import json
import socket
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import psutil
import requests

import gnnrun
from benchmarks import generated, histories
from benchmarks.cases import Case, Figures, Settings
from benchmarks.commands import SAVED
from benchmarks.processes import AGAINST_RELEASE, Program, both_programs
from benchmarks.racing import in_fork

HOST = "127.0.0.1"
CALLS_BY_SIZE = {1000: 10, 100_000: 1}
NUM_FEATURES = 8


class Server(NamedTuple):
    address: str
    seconds_to_start: float
    clock: Callable[[], float]
    """The time on the clock or, on a busy machine, the processor time that the server has used."""


def cases(settings: Settings) -> list[Case]:
    return [
        Case("`gnnrun ui`, until it answers", partial(_ui, settings)),
        Case("An exported model", partial(_exported, settings)),
        *(
            Case(f"One answer of `task={task}`, {size:,} rows", partial(_one_answer, settings, task, size))
            for task in ("recommend", "completion", "edge")
            for size in (4000, 400_000)
        ),
    ]


def _ui(settings: Settings) -> list[Figures]:
    seconds = []
    for program in both_programs(settings):
        with _serving(program, f"gnnrun ui {program.saved_run(SAVED['Cora'])}") as server:
            seconds.append(server.seconds_to_start)
    return [Figures(*seconds, AGAINST_RELEASE)]


def _exported(settings: Settings) -> Iterable[Figures]:
    program = Program(settings)
    paths = generated.saved(_network(1000), "csv")
    run = program.saved_run(f"{generated.as_options('csv', paths)} epochs=2")
    folder = generated.new_folder() / "model"
    program.command(f"export {run} --out {folder}")
    inputs = {size: _network(size) for size in CALLS_BY_SIZE}

    def in_python() -> list[Figures]:
        import mlflow.pyfunc  # It takes seconds, and no other part needs it.

        loaded, exported = gnnrun.load(run), mlflow.pyfunc.load_model(folder)
        found = []
        for size, tables in inputs.items():
            calls = partial(exported.predict, tables), partial(loaded.predict, **tables)
            both = (_milliseconds(call, CALLS_BY_SIZE[size], settings.clock) for call in calls)
            found.append(Figures(*both, "`gnnrun.load`", "ms", f"{size:,} nodes, `mlflow.pyfunc.load_model`"))
        return found

    yield from in_fork(in_python)
    with _serving(program, f"mlflow models serve -m {folder} --env-manager local --host {HOST}") as server:
        yield Figures(server.seconds_to_start, detail="until its server answers")
        for size, tables in inputs.items():
            for name, body in _bodies_of(tables).items():
                call = partial(_post, server.address, json.dumps(body))
                found = _milliseconds(call, CALLS_BY_SIZE[size], server.clock)
                yield Figures(found, unit="ms", detail=f"{size:,} nodes, HTTP with {name}")


def _one_answer(settings: Settings, task: str, size: int) -> Iterable[Figures]:
    """The best items for one user, from their rows alone, or the label of the last payment, from all earlier ones."""
    program = Program(settings)
    if task == "edge":
        table = histories.payments(size)
        line = histories.write_payments(4000)
        name, only_id = "edges", f"{table['source'].iloc[-1]},{table['target'].iloc[-1]}"
    else:
        tables = generated.ratings(size // 40, items=min(3000, size // 20), each=40)
        table = tables["path"].head(40)
        line = f"{generated.as_options('ratings', generated.saved(tables))} task={task}"
        name, only_id = "path", "0"
    run = program.saved_run(f"{line} epochs=1")
    folder = generated.new_folder() / "model"
    program.command(f"export {run} --out {folder}")

    def in_python() -> float:
        call = partial(gnnrun.load(run).predict, table, only_ids=[only_id])
        return _milliseconds(call, 3, settings.clock)

    yield Figures(in_fork(in_python), unit="ms", detail="`gnnrun.load`")
    body = json.dumps({"dataframe_records": [{name: table.to_csv(index=False), "only_ids": [only_id]}]})
    with _serving(program, f"mlflow models serve -m {folder} --env-manager local --host {HOST}") as server:
        yield Figures(_milliseconds(partial(_post, server.address, body), 3, server.clock), unit="ms", detail="HTTP")


def _network(size: int) -> generated.Tables:
    """With ids that are text, as a service's mostly are."""
    nodes, edges = generated.network(size, features=NUM_FEATURES).values()
    return {"nodes": nodes.assign(id="n" + nodes["id"].astype(str)), "edges": "n" + edges.astype(str)}


def _bodies_of(tables: generated.Tables) -> dict[str, dict]:
    columns = {name: table.to_dict("list") for name, table in tables.items()}
    return {
        "rows": {"inputs": {name: table.to_dict("records") for name, table in tables.items()}},
        "CSV text": {"inputs": {name: table.to_csv(index=False) for name, table in tables.items()}},
        "columns": {"dataframe_records": [columns]},
        "columns and one node in `only_ids`": {"dataframe_records": [{**columns, "only_ids": ["n1"]}]},
    }


@contextlib.contextmanager
def _serving(program: Program, line: str) -> Iterator[Server]:
    """Runs `python -m` with that line and a free port, waits until it answers, and ends it afterwards."""
    with socket.create_server((HOST, 0)) as free:
        port = free.getsockname()[1]
    address = f"http://{HOST}:{port}"
    started = time.perf_counter()
    log = Path("server.log")
    with log.open("w") as file:
        child = program.start("-m", *line.split(), "--port", port, stdout=file, stderr=file)
    process = psutil.Process(child.pid)

    def family() -> list[psutil.Process]:
        return [process, *process.children(recursive=True)]

    def clock() -> float:
        if program.settings.is_busy:
            return sum(sum(member.cpu_times()[:4]) for member in family())
        return time.perf_counter() - started

    try:
        while not _is_up(address):
            if child.poll() is not None:
                raise RuntimeError(f"`{line}` ended before it answered:\n{log.read_text()[-1000:]}")
            time.sleep(0.05)
        yield Server(address, clock(), clock)
    finally:
        members = family() if child.poll() is None else []
        for member in members:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        child.wait()


def _is_up(address: str) -> bool:
    with contextlib.suppress(requests.ConnectionError):
        return requests.get(f"{address}/health").ok
    return False


def _post(address: str, body: str) -> None:
    requests.post(f"{address}/invocations", body, headers={"Content-Type": "application/json"}).raise_for_status()


def _milliseconds(call: Callable[[], object], num_calls: int, clock: Callable[[], float]) -> float:
    """The better of two means, unless one call is enough. A server's processor time is too coarse for a quick call."""
    means = timeit.repeat(call, timer=clock, number=num_calls, repeat=min(2, num_calls))
    return 1000 * min(means) / num_calls
