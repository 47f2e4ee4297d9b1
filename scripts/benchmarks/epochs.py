"""An epoch of each encoder and task, beside PyG's, on the same graph with the same sizes."""

import warnings
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from torch import nn

from benchmarks import pyg_tasks
from benchmarks.cases import Case, Figures, Settings
from benchmarks.pyg_models import RIVALS, Inputs
from benchmarks.racing import Epoch, added_megabytes, assemble, fastest_side, in_fork, our_side, race
from gnnrun.runs.experiment import Experiment

warnings.filterwarnings("ignore", message="Sparse")

GRAPHS = {
    "Cora": "dataset=cora",
    "Photo": "dataset=amazon_photo",
    "50,000 nodes": "dataset=sbm dataset.size=50000 dataset.dimensions=64",
}
"""A small, a dense and a large one."""
AGAINST = "PyG at its best"


class Work(NamedTuple):
    model: str
    options: str = ""
    task: Callable[[Experiment, nn.Module], Epoch] = pyg_tasks.node
    against: str = AGAINST

    @property
    def line(self) -> str:
        return f"model={self.model} {self.options}".strip()

    def rivals(self, experiment: Experiment) -> list[Epoch]:
        return [self.task(experiment, form(Inputs(experiment))) for form in RIVALS[self.model]]


LAYERS = [
    *map(Work, ("gcn", "sage", "gin", "appnp", "gat", "gatv2", "mpnn")),
    Work("gcnii", "layers=8"),
    Work("gcn", "drop_edge=0.3"),
]
LINKS = Work("gcn", "task=link split=auto", pyg_tasks.link)
RELATIONS = Work("rgcn", "model.bases=30", against="FastRGCNConv")


def layers(settings: Settings) -> list[Case]:
    return [
        *_cases(_time, LAYERS, GRAPHS, settings),
        *_cases(_time, [Work("gcn", "layers=16")], {"Cora": GRAPHS["Cora"]}, settings),
        *_cases(_time, [RELATIONS], {"AIFB": "dataset=aifb"}, settings),
    ]


def tasks(settings: Settings) -> list[Case]:
    return _cases(_time, [LINKS], GRAPHS, settings)


def bridge(settings: Settings) -> list[Case]:
    convs = ("GCNConv", "SAGEConv", "GATConv", "TransformerConv")
    works = [Work("pyg", f"model.conv={conv}", against="a plain PyG script") for conv in convs]
    graphs = {"Cora": GRAPHS["Cora"], "5,000 nodes": "dataset=sbm dataset.size=5000 dataset.degree=20"}
    return _cases(_time, works, graphs, settings)


def memory(settings: Settings) -> list[Case]:
    larger = {name: line for name, line in GRAPHS.items() if name != "Cora"}
    return _cases(_memory, map(Work, ("gcn", "gat", "gatv2", "mpnn")), larger, settings)


def _cases(measure: Callable, works: Iterable[Work], graphs: dict[str, str], settings: Settings) -> list[Case]:
    """Graph by graph, so that each is read once."""
    works = list(works)
    return [
        Case(f"`{work.line}`, {name}", partial(measure, work, data, settings))
        for name, data in graphs.items()
        for work in works
    ]


def _time(work: Work, data: str, settings: Settings) -> list[Figures]:
    experiment = assemble(f"{data} {work.line}")

    def side_by_side() -> tuple[float, float]:
        theirs = fastest_side(work.rivals(experiment), settings)
        return race(our_side(experiment, settings), theirs, settings)

    ours, theirs = in_fork(side_by_side)
    return [Figures(1000 * ours, 1000 * theirs, work.against, "ms")]


def _memory(work: Work, data: str, settings: Settings) -> list[Figures]:
    experiment = assemble(f"{data} {work.line}")
    ours = added_megabytes(lambda: our_side(experiment, settings).epoch)
    theirs = added_megabytes(lambda: work.rivals(experiment)[0])
    return [Figures(ours, theirs, work.against, "MB", "memory")]
