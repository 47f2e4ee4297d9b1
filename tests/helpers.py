import json
import shlex
import subprocess
import sys
import time
from dataclasses import dataclass, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.data.graph import Graph
from gnnrun.data.records import Collection, Network, numbered
from gnnrun.errors import InputError
from gnnrun.graphs.batching.collection import GraphSamples
from gnnrun.graphs.transforms.pipeline import Transformed
from gnnrun.runs.assembly import Assembler
from gnnrun.tasks.items import split_sizes
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.tracking.mirror import Tracker
from gnnrun.training.loop import Training

ROOT = Path(__file__).parent.parent
TINY = "dataset=sbm dataset.size=120 dataset.signal=2"
CONFIGS = Configs([])


@dataclass
class Outcome:
    out: str
    err: str
    runs: list

    @property
    def run(self):
        (only,) = self.runs
        return only

    @property
    def result(self):
        return result_of(self.run)

    @property
    def metrics(self):
        return self.result["metrics"]

    @property
    def sweep(self):
        return Path("outputs/sweeps") / result_of(self.runs[0])["sweep"]


def result_of(run):
    return json.loads((run / "result.json").read_text())


def text_table(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def assemble(line):
    """The experiment that a command line describes, untrained."""
    return Assembler().assemble(plan_jobs(shlex.split(line), CONFIGS)[0].config)


def trained(line):
    """The experiment after training, and its metrics, without a run folder."""
    experiment = assemble(line)
    task = experiment.task
    encoder = experiment.encoder
    for _ in Training(experiment.trainer, task, encoder).epochs(lambda validation: {}):
        pass
    with torch.no_grad():
        task.after_training(encoder)
        return experiment, task.evaluate(encoder) | task.baselines()


def fitted(task):
    """All that a run would save beside its weights."""
    return PredictorState.of(task.predictor, task.shape).state_dict()


def sizes_of_parts(line):
    """Such as `40 train, 10 val, 10 test`."""
    return split_sizes(assemble(line).task.parts)


def refusal(line):
    with pytest.raises(InputError) as caught:
        assemble(line)
    return str(caught.value)


def write(name, **columns):
    pd.DataFrame(columns).to_csv(name, index=False)


def noise(count, columns=3, seed=0):
    """Columns for `write` that say nothing."""
    values = np.random.default_rng(seed).normal(size=(columns, count)).round(4)
    return {f"x{column}": values[column] for column in range(columns)}


def edit(name, change):
    change(text_table(name)).to_csv(name, index=False)


def graph(x, edges, both_ways=True, weight=None):
    index = torch.tensor(edges, dtype=torch.long).reshape(-1, 2).T
    if both_ways:
        index = torch.cat([index, index.flip(0)[:, index[0] != index[1]]], 1)
    return Graph(torch.tensor(x, dtype=torch.float32).reshape(len(x), -1), index, weight)


def random_graph(seed, nodes=12, features=5, weighted=False, density=0.25):
    """Directed, with some self-loops and some nodes that hear nothing."""
    generator = torch.Generator().manual_seed(seed)
    index = (torch.rand(nodes, nodes, generator=generator) < density).nonzero().T
    weight = torch.rand(index.shape[1], generator=generator) + 0.1 if weighted else None
    return Graph(torch.randn(nodes, features, generator=generator), index, weight)


def pairs(index):
    """The columns of an edge index, without their direction."""
    return {frozenset(pair) for pair in index.T.tolist()}


def batch_of(union, sizes, members):
    """A batch of some of the graphs that lie end to end in `union`."""
    network = Network(ids=numbered(union.num_nodes))
    collection = Collection(ids=numbered(len(sizes)), network=network, sizes=np.array(sizes))
    return GraphSamples(collection, Transformed.of(union, collection.sizes), feature_names=[], notes=[]).batch(
        np.array(members)
    )


def same(first, second):
    """Deep equality of tensors, arrays, dataclasses and plain containers."""
    if is_dataclass(first):
        return type(first) is type(second) and same(vars(first), vars(second))
    if isinstance(first, tuple):
        return isinstance(second, tuple) and len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, np.ndarray):
        return np.array_equal(first, second)
    if isinstance(first, dict):
        return first.keys() == second.keys() and all(same(first[key], second[key]) for key in first)
    return torch.equal(first, second) if isinstance(first, torch.Tensor) else first == second


def mlflow_runs(folder="outputs", experiment="gnnrun"):
    """Those of run folders, and so without a search's trials."""
    connection = Tracker(Path(folder).resolve(), print).connect(experiment)
    runs = connection.client.search_runs([connection.experiment_id], "tags.`gnnrun.run` != ''")
    return connection.client, sorted(runs, key=lambda run: run.data.tags["gnnrun.run"])


def spawn(line, **options):
    command = [sys.executable, "-m", "gnnrun", *shlex.split(line)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
