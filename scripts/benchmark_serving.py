"""Times a call to an exported model beside the same call to `gnnrun.load`. Figures are CPU time, on one thread."""

import contextlib
import functools
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", OMP_NUM_THREADS="1")  # Before the libraries read them.
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # MLflow starts `uvicorn`.

import mlflow.pyfunc
import numpy as np
import pandas as pd
import psutil
import requests

import gnnrun

CALLS_BY_SIZE = {1_000: 50, 100_000: 2}
NUM_FEATURES = 8
EDGES_PER_NODE = 5
Tables = dict[str, pd.DataFrame]


def network(num_nodes: int) -> Tables:
    rng = np.random.default_rng(0)
    ids = np.array([f"n{node}" for node in range(num_nodes)])
    features = {f"x{column}": rng.normal(size=num_nodes).round(4) for column in range(NUM_FEATURES)}
    nodes = pd.DataFrame({"id": ids, **features, "label": rng.choice(["a", "b", "c"], num_nodes)})
    edges = pd.DataFrame(rng.choice(ids, (EDGES_PER_NODE * num_nodes, 2)), columns=["source", "target"])
    return {"nodes": nodes, "edges": edges}


def export_a_model() -> str:
    """Into the folder `model`. Returns the run's folder."""
    for name, table in network(1_000).items():
        table.to_csv(f"{name}.csv", index=False)
    results = gnnrun.run("dataset=csv", "dataset.nodes=nodes.csv", "dataset.edges=edges.csv", "epochs=2", quiet=True)
    run = str(results.runs[0]["folder"])
    subprocess.run([sys.executable, "-m", "gnnrun", "export", run, "--out", "model"], check=True, capture_output=True)
    return run


@contextlib.contextmanager
def serving() -> Iterator[tuple[str, Callable[[], float]]]:
    """The server's address, and a clock of the CPU time that it has used."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = f"mlflow models serve -m model --env-manager local --port {port}"
    server = psutil.Popen(command.split(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    address = f"http://127.0.0.1:{port}"
    try:
        while not is_up(address):
            if server.poll() is not None:
                sys.exit(f"`{command}` failed.")
            time.sleep(0.5)
        yield address, lambda: sum(sum(child.cpu_times()[:2]) for child in server.children(recursive=True))
    finally:
        for process in [*server.children(recursive=True), server]:
            process.terminate()


def is_up(address: str) -> bool:
    with contextlib.suppress(requests.ConnectionError):
        return requests.get(f"{address}/ping").ok
    return False


def post(address: str, body: str) -> None:
    requests.post(f"{address}/invocations", body, headers={"Content-Type": "application/json"}).raise_for_status()


def milliseconds(call: Callable[[], object], num_calls: int, clock: Callable[[], float] = time.process_time) -> float:
    call()
    started = clock()
    for _ in range(num_calls):
        call()
    return 1000 * (clock() - started) / num_calls


def bodies_of(tables: Tables) -> dict[str, dict]:
    rows = {name: table.to_dict("records") for name, table in tables.items()}
    columns = {name: table.to_dict("list") for name, table in tables.items()}
    texts = {name: table.to_csv(index=False) for name, table in tables.items()}
    return {
        "HTTP, lists of rows": {"inputs": rows},
        "HTTP, CSV text": {"inputs": texts},
        "HTTP, columns in `dataframe_records`": {"dataframe_records": [columns]},
        "The same with `only_ids` of one node": {"dataframe_records": [{**columns, "only_ids": ["n1"]}]},
    }


def main() -> None:
    loaded = gnnrun.load(export_a_model(), device="cpu")
    exported = mlflow.pyfunc.load_model("model", model_config={"device": "cpu"})
    figures: dict[str, dict[str, float]] = {}
    with serving() as (address, server_clock):
        for num_nodes, num_calls in CALLS_BY_SIZE.items():
            tables = network(num_nodes)
            column = figures[f"{num_nodes:,} nodes, ms"] = {}
            column["`gnnrun.load`"] = milliseconds(functools.partial(loaded.predict, **tables), num_calls)
            column["`mlflow.pyfunc.load_model`"] = milliseconds(functools.partial(exported.predict, tables), num_calls)
            for name, body in bodies_of(tables).items():
                column[name] = milliseconds(functools.partial(post, address, json.dumps(body)), num_calls, server_clock)
    print(pd.DataFrame(figures).round().astype(int))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()
