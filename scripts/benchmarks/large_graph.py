"""A graph the size of ogbn-products, trained on samples and evaluated exactly, and two processes against one."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.cases import Case, Figures, Settings
from benchmarks.generated import new_folder
from benchmarks.processes import Program
from benchmarks.racing import in_fork

NUM_NODES = 2_450_000
LINKS_PER_NODE = 25.4
NUM_FEATURES = 100
NUM_CLASSES = 47
WITHIN_A_CLASS = 0.8
SAMPLED = "model=sage trainer=sampled trainer.fanout=10"


def largest(settings: Settings) -> list[Case]:
    return [
        *(
            Case(f"One sampled epoch of 3 layers, {size:,} nodes of degree 50", partial(_whole_command, settings, size))
            for size in (NUM_NODES // 10, NUM_NODES)
        ),
        *(
            Case(f"A sampled epoch in two processes, {size:,} nodes of degree 50", partial(_in_two, settings, size))
            for size in (NUM_NODES // 10, 1_000_000)
        ),
    ]


def write_graph(folder: Path, num_nodes: int, train_share: float = 0.08) -> None:
    """Degrees have a long tail, and as in PyG each link is listed both ways. A fiftieth of the nodes validate."""
    rng = np.random.default_rng(0)
    classes = np.arange(num_nodes) % NUM_CLASSES
    centres = 0.15 * rng.standard_normal((NUM_CLASSES, NUM_FEATURES), dtype=np.float32)
    np.save(folder / "x.npy", rng.standard_normal((num_nodes, NUM_FEATURES), dtype=np.float32) + centres[classes])
    np.save(folder / "y.npy", classes)
    luck = rng.random(num_nodes)
    np.save(folder / "train_mask.npy", luck < train_share)
    np.save(folder / "val_mask.npy", (luck >= train_share) & (luck < train_share + 0.02))
    np.save(folder / "test_mask.npy", luck >= train_share + 0.02)

    num_links = int(LINKS_PER_NODE * num_nodes)
    source = (rng.random(num_links) ** 2 * num_nodes).astype(np.int64)
    target_class = np.where(rng.random(num_links) < WITHIN_A_CLASS, source, rng.integers(NUM_CLASSES, size=num_links))
    target = rng.integers(num_nodes // NUM_CLASSES, size=num_links) * NUM_CLASSES + target_class % NUM_CLASSES
    np.save(folder / "edge_index.npy", np.block([[source, target], [target, source]]))


def _options_for(num_nodes: int, train_share: float = 0.08) -> str:
    folder = new_folder()
    in_fork(partial(write_graph, folder, num_nodes, train_share))  # So that its memory is given back.
    return f"dataset=npz dataset.path={folder} {SAMPLED} task.reference=none"


def _whole_command(settings: Settings, num_nodes: int) -> list[Figures]:
    """With reading, the depth probe, scoring every node and saving."""
    measured = Program(settings).train(f"{_options_for(num_nodes)} layers=3 epochs=1")
    return [Figures(measured.seconds), Figures(measured.gigabytes, unit="GB", detail="memory")]


def _in_two(settings: Settings, num_nodes: int) -> list[Figures]:
    line = f"{_options_for(num_nodes, train_share=0.6)} epochs=3 trainer.threads=1"
    two, one = (Program(settings).seconds_per_epoch(f"{line} trainer.processes={count}") for count in (2, 1))
    return [Figures(two, one, "one process")]
