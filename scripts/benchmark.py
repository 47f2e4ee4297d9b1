"""Times gnnrun beside the usual PyG scripts, in fresh processes. Run it on a machine that is otherwise idle."""

import argparse
import compileall
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch

import gnnrun
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.errors import counted
from gnnrun.inference.loaded import LoadedModel
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment

HERE = Path(__file__).resolve().parent
ALL_THREADS = torch.get_num_threads()  # Read now, since assembling a run changes it.
# A child's peak memory starts from its parent's, so a small process stands in between.
PEAK_MEMORY = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
# A first short run pays for the imports and the empty store. `train_seconds` is each epoch's step, validation and MAD.
TIMED_RUN = """
import sys, time, gnnrun
from gnnrun.system.allocation import tune_memory
tune_memory()
gnnrun.run(*sys.argv[1:3], "epochs=1", "output_dir=warm", quiet=True)
from gnnrun.probes.mad import MadCurve
from gnnrun.runs import execute
from gnnrun.sweeps import runs
def clock(owner, name):
    function = getattr(owner, name)
    spent = []
    def timed(*arguments):
        started = time.perf_counter()
        found = function(*arguments)
        spent.append(time.perf_counter() - started)
        return found
    setattr(owner, name, timed)
    return spent
whole = clock(runs, "execute")
curve = clock(MadCurve, "__call__")
plots = clock(execute, "draw_run")
metrics = gnnrun.run(*sys.argv[1:], "output_dir=warm", quiet=True).runs[0]["metrics"]
print(sum(whole), metrics["train_seconds"] - sum(curve), sum(plots))
"""


class Measured(NamedTuple):
    seconds: float
    gigabytes: float
    printed: str

    @property
    def numbers(self) -> list[float]:
        return [float(word) for word in self.printed.split()]


def measure(*command: object) -> Measured:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", PEAK_MEMORY, sys.executable, *map(str, command)], capture_output=True, text=True
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr[-2000:]}")
    printed, _, peak = done.stdout.rstrip().rpartition("\n")
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return Measured(time.perf_counter() - started, int(peak) * bytes_per_unit / 1e9, printed)


def usual(line: str) -> Measured:
    return measure(HERE / "usual_pyg.py", *shlex.split(line))


def ours(line: str) -> tuple[Measured, list[dict]]:
    shutil.rmtree("outputs", ignore_errors=True)
    measured = measure("-m", "gnnrun", *shlex.split(line))
    results = sorted(Path().glob("outputs/runs/*/result.json"))
    return measured, [json.loads(path.read_text())["metrics"] for path in results]


def assemble(line: str) -> Experiment:
    return Assembler().assemble(plan_jobs(line.split(), Configs([]))[0].config)


def copy_of(dataset: str, folder: str) -> str:
    """PyG writes beside its raw files, so it gets a copy."""
    if not Path(folder).exists():
        data_dir = assemble(f"dataset={dataset}").config.data_dir
        shutil.copytree(Path(data_dir, folder), folder, copy_function=shutil.copyfile)
        for path in [Path(folder), *Path(folder).rglob("*")]:
            path.chmod(0o755)
    return str(Path(folder).parent)


def show(what: str, theirs: float, mine: float, unit: str) -> None:
    cells = (f"{value:,.{2 if value < 10 else 1}f} {unit}" for value in (theirs, mine))
    print(f"| {what} | {' | '.join(cells)} | {theirs / mine:.1f}× |", flush=True)


def epoch() -> None:
    """gnnrun's time is a whole run over its epochs, so logging, the MAD curve, probes and plots are all in it."""
    root = copy_of("cora", "Planetoid/Cora")
    for layers, trial in ((2, 600), (16, 150)):
        timed = ("-c", TIMED_RUN, "dataset=cora", f"layers={layers}")
        epochs = round(9 * trial / measure(*timed, f"epochs={trial}").numbers[1])  # For a run of about ten seconds.
        whole, bare, plots = measure(*timed, f"epochs={epochs}").numbers
        for name, flag in (("the usual script", ""), ("PyG at its best", "--tuned")):
            (theirs,) = usual(f"cora {root} --layers {layers} --epochs 40 {flag}").numbers
            show(f"Cora GCN epoch, {layers} layers, against {name}", 1000 * theirs, 1000 * whole / epochs, "ms")
        rest = (whole - bare - plots) / whole
        print(f"| Tracking, checkpoints, probes and result files in that {whole:.1f} s run | | {rest:.1%} | |")
        print(f"| Drawing its plots | | {plots / whole:.1%} | |")


def command() -> None:
    theirs = usual(f"cora {copy_of('cora', 'Planetoid/Cora')} --layers 2 16 --seeds 5").seconds
    for jobs in (1, 2):
        mine, _ = ours(f"dataset=cora layers=2,16 seed=range(5) jobs={jobs}")
        show(f"Whole command, 10 runs, `jobs={jobs}`", theirs, mine.seconds, "s")


def graphs() -> None:
    """gnnrun takes one thread at this size unless it is told otherwise, and PyG takes them all."""
    script = f"nci1 {copy_of('nci1', 'TUDataset/NCI1')} --layers 4 --hidden 64 --epochs 12"
    most = ALL_THREADS
    theirs = {}
    mine = {}
    for threads in dict.fromkeys((1, most)):
        (theirs[threads],) = usual(f"{script} --threads {threads}").numbers
        (run,) = ours(f"experiment=nci1_gin split.fold=0 epochs=24 trainer.threads={threads}")[1]
        mine[threads] = run["train_seconds"] / run["epochs_run"]
        what = f"NCI1 GIN epoch, both on {counted(threads, 'thread')}"
        show(what, 1000 * theirs[threads], 1000 * mine[threads], "ms")
    show(f"The same with the defaults: PyG on {most}, gnnrun on 1", 1000 * theirs[most], 1000 * mine[1], "ms")


def save_tensors(line: str, path: str) -> None:
    """The graph of a run, for the usual script to read."""
    task = assemble(line).task
    parts = task.parts.names(task.graph.num_nodes)
    masks = {f"{part}_mask": torch.from_numpy(parts == part) for part in ("train", "val")}
    tensors = {"x": task.graph.x, "edge_index": task.graph.edge_index, "y": torch.from_numpy(task.labels.values)}
    torch.save(tensors | masks, path)


def bridge() -> None:
    """The same layer of PyG on both sides, on one thread. gnnrun's epoch also measures MAD."""
    convs = ("GCNConv", "SAGEConv", "GATConv", "TransformerConv")
    for name, data in (("Cora", "dataset=cora"), ("5,000 nodes", "dataset=sbm dataset.size=5000 dataset.degree=20")):
        save_tensors(data, "graph.pt")
        _, runs = ours(f"{data} model=pyg model.conv={','.join(convs)} epochs=20 trainer.threads=1")
        for conv, run in zip(convs, runs, strict=True):
            (theirs,) = usual(f"tensors graph.pt --conv {conv} --hidden 64 --epochs 20 --threads 1").numbers
            mine = run["train_seconds"] / run["epochs_run"]
            show(f"`model.conv={conv}` epoch, {name}", 1000 * theirs, 1000 * mine, "ms")


def full_batch() -> None:
    line = "dataset=sbm dataset.size=100000 dataset.degree=20 hidden=64 epochs=20"
    save_tensors(line, "sbm.pt")
    theirs = usual("tensors sbm.pt --hidden 64 --epochs 5")
    mine, (run,) = ours(line)
    show("GCN epoch, 100,000 nodes and 1M edges", 1000 * theirs.numbers[0], 1000 * run["train_seconds"] / 20, "ms")
    show("Its peak memory, whole process", theirs.gigabytes, mine.gigabytes, "GB")


def growth(what: str, small: Measured, large: Measured) -> None:
    for name, measured in (("a tenth of the size", small), ("full size", large)):
        print(f"| {what}, {name} | | {measured.seconds:.1f} s, {measured.gigabytes:.2f} GB | |", flush=True)


def sampled() -> None:
    line = "dataset=sbm dataset.size={} dataset.degree=20 model=sage trainer=sampled epochs=1"
    growth(
        "Sampled SAGE, one epoch, whole command; 1M nodes and 10M edges",
        *(ours(line.format(size))[0] for size in (10**5, 10**6)),
    )
    runs = ours("dataset=amazon_photo model=sage trainer=full,sampled seed=range(3) epochs=100")[1]
    full, drawn = np.reshape([run["test/accuracy"] for run in runs], (2, 3)).mean(1)
    print(f"| Amazon Photo accuracy, 3 seeds | | {drawn:.3f} sampled, {full:.3f} full-batch | |")


def loading() -> None:
    from pyarrow import Table, csv

    rng = np.random.default_rng(0)
    results = []
    for num_nodes in (10**5, 10**6):
        nodes = pd.DataFrame(rng.standard_normal((num_nodes, 32)).round(4)).add_prefix("x")
        nodes = nodes.assign(id=np.arange(num_nodes), label=rng.integers(5, size=num_nodes))
        edges = pd.DataFrame(rng.integers(num_nodes, size=(10 * num_nodes, 2)), columns=["source", "target"])
        csv.write_csv(Table.from_pandas(nodes), "nodes.csv")
        csv.write_csv(Table.from_pandas(edges), "edges.csv")
        results.append(ours("check dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv")[0])
    growth("`gnnrun check`, imports included; CSV of 1M nodes × 32 and 10M edges", *results)


def predicting() -> None:
    """One call of a model that `gnnrun.load` has loaded, on nodes that have five edges each."""
    for what, features, with_text, task in (
        ("16 features", 16, False, "node"),
        ("16 features, 6 categories and text ids", 16, True, "node"),
        ("500 features", 500, False, "node"),
        ("16 features, the 10 best links of each node", 16, False, "link"),
    ):
        frames = random_tables(1000, features, with_text)
        paths = {name: f"{name}.csv" for name in frames}
        for name, frame in frames.items():
            frame.to_csv(paths[name], index=False)
        files = [f"dataset.{name}={path}" for name, path in paths.items()]
        model = gnnrun.load(gnnrun.run("dataset=csv", *files, f"task={task}", "epochs=2", quiet=True).runs[0]["folder"])
        times = f"{time_of_a_call(model, frames)} from DataFrames, {time_of_a_call(model, paths)} from CSV"
        print(f"| `model.predict`, 1,000 nodes, {what} | | {times} | |", flush=True)
        if with_text:
            for num_nodes in (10_000, 100_000):
                larger = time_of_a_call(model, random_tables(num_nodes, features, with_text))
                print(f"| The same, {num_nodes:,} nodes | | {larger} from DataFrames | |", flush=True)


def random_tables(num_nodes: int, num_features: int, with_text: bool) -> dict[str, pd.DataFrame]:
    rng = np.random.default_rng(0)
    ids = np.arange(num_nodes)
    columns = {f"x{column}": rng.standard_normal(num_nodes).round(4) for column in range(num_features)}
    if with_text:
        ids = np.strings.add("node ", ids.astype(str))
        columns |= {f"kind{column}": rng.choice(list("ABCDEFGHIJ"), num_nodes) for column in range(6)}
    return {
        "nodes": pd.DataFrame({"id": ids, **columns, "label": rng.integers(5, size=num_nodes)}),
        "edges": pd.DataFrame(rng.choice(ids, (5 * num_nodes, 2)), columns=["source", "target"]),
    }


def time_of_a_call(model: LoadedModel, tables: dict) -> str:
    """The median, in processor time."""
    seconds = timeit.repeat(lambda: model.predict(**tables), timer=time.process_time, repeat=9, number=1)
    return f"{1000 * np.median(seconds):,.0f} ms"


PARTS = {part.__name__: part for part in (epoch, command, graphs, bridge, full_batch, sampled, loading, predicting)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"default: all of {', '.join(PARTS)}")
    chosen = parser.parse_args().parts
    for name in chosen:
        if name not in PARTS:
            parser.error(f"there is no part called {name}")
    if "GNNRUN_DATA" in os.environ:
        os.environ["GNNRUN_DATA"] = str(Path(os.environ["GNNRUN_DATA"]).resolve())
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # The usual scripts run on the CPU.
    compileall.compile_dir(HERE.parent / "gnnrun", quiet=1)  # As pip does, and has done for PyG.
    print("| Work | PyG | gnnrun | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in chosen:
            PARTS[name]()
