"""Random data for every reader of users' files, and every task that accepts it.

Readers and tasks are found in conf/, so a new task is covered as it is added, and a new reader fails
`test_every_reader_has_an_example` until it has a function here.
"""

import functools
import pkgutil
import tempfile
from contextlib import chdir
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from helpers import CONFIGS, assemble

from gnnrun.errors import InputError

FILE_OPTIONS = {"path", "nodes", "edges"}
OGB_FILE = "ogb/raw/data.npz"


@dataclass
class Example:
    """Tables whose labels or links are drawn at random, and what their columns are."""

    line: str
    tables: dict[str, pd.DataFrame]
    label: tuple[str, str] | None = None
    """The table and column that is predicted."""
    ids: dict[str, list[str]] = field(default_factory=dict)
    measures: dict[str, list[str]] = field(default_factory=dict)
    """Columns whose offset and unit are arbitrary."""
    split: str | None = None
    """The table that may have a split column."""
    split_by: str | None = None
    tasks: tuple[str, ...] | None = None
    """Where only some tasks are of interest."""

    def write(self):
        for name, table in self.tables.items():
            if name == OGB_FILE:
                write_ogb(table)
            elif name.endswith(".npz"):
                x = table[sorted(table.filter(like="x"))].to_numpy()
                masks = {f"{p}_mask": table["split"] == p for p in ("train", "val", "test") if "split" in table}
                np.savez(name, x=x, y=table["y"].to_numpy(dtype=str), **masks)
            else:
                table.to_csv(name, index=False)
        return self.line

    def with_split(self):
        """The first 60% trains, and the last 25% tests."""
        table = self.tables[self.split]
        item = np.arange(len(table)) if self.split_by is None else pd.factorize(table[self.split_by])[0]
        table["split"] = np.array(["train", "val", "test"])[np.digitize(item / (item.max() + 1), [0.6, 0.75])]
        return self


def write_ogb(table):
    """A ring, in OGB's binary layout."""
    nodes = np.arange(len(table))
    Path(OGB_FILE).parent.mkdir(parents=True, exist_ok=True)
    counts = {"num_nodes_list": [len(nodes)], "num_edges_list": [len(nodes)]}
    np.savez(OGB_FILE, edge_index=[nodes, np.roll(nodes, 1)], node_feat=table.filter(like="x"), **counts)
    np.savez("ogb/raw/node-label.npz", node_label=pd.factorize(table["y"])[0])
    if "split" in table:
        Path("ogb/split/given").mkdir(parents=True, exist_ok=True)
        for part, file in (("train", "train"), ("val", "valid"), ("test", "test")):
            np.savetxt(f"ogb/split/given/{file}.csv.gz", nodes[table["split"] == part], fmt="%d")


def classes(rng, count, shares=(0.5, 0.5)):
    return rng.choice(["apple", "pear", "quince"][: len(shares)], count, p=shares)


def measures(rng, count, columns=3):
    return {f"x{column}": rng.normal(size=count).round(4) for column in range(columns)}


def names(prefix, numbers):
    return [f"{prefix}{number}" for number in numbers]


def random_pairs(rng, count, sources, targets):
    pairs = rng.permutation(
        np.unique(np.column_stack([rng.choice(sources, count), rng.choice(targets, count)]), axis=0)
    )
    return pairs[pairs[:, 0] != pairs[:, 1]]


def network(rng, size, labels=None, options=""):
    labels = classes(rng, size, (0.5, 0.3, 0.2)) if labels is None else labels
    nodes = pd.DataFrame({"id": names("n", range(size)), **measures(rng, size), "label": labels})
    pairs = np.unique(np.sort(random_pairs(rng, 3 * size, size, size), axis=1), axis=0)
    pairs = rng.permuted(rng.permutation(pairs), axis=1)
    edges = pd.DataFrame({"source": names("n", pairs[:, 0]), "target": names("n", pairs[:, 1])})
    return Example(
        f"dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv {options}",
        {"nodes.csv": nodes, "edges.csv": edges},
        label=("nodes.csv", "label"),
        ids={"nodes.csv": ["id"], "edges.csv": ["source", "target"]},
        measures={"nodes.csv": ["x0", "x1"]},
        split="nodes.csv",
    )


def rare_class(rng, size):
    example = network(rng, size, classes(rng, size, (0.12, 0.88)), "task.metric=average_precision")
    example.tasks = ("node",)
    return example


def quantities(rng, size):
    example = network(rng, size, rng.normal(size=size).round(3))
    example.tasks = ("node",)
    return example


def every_kind_of_column(rng, size):
    example = network(rng, size)
    nodes = example.tables["nodes.csv"]
    nodes["x0"] = np.where(rng.random(size) < 0.1, np.nan, rng.lognormal(0, 2, size).round(3))
    nodes["seen"] = pd.to_datetime(rng.integers(10**9, size=size), unit="s")
    nodes["tags"] = ["|".join(names("t", rng.integers(20, size=3))) for _ in range(size)]
    nodes["about"] = [" ".join(names("w", rng.integers(400, size=20))) for _ in range(size)]
    example.tasks = ("node",)
    return example


def repeated_rows(rng, size):
    """Each row four times, and no ids."""
    rows = pd.DataFrame({**measures(rng, size // 2, 8), "label": classes(rng, size // 2)})
    return Example(
        "dataset=csv dataset.nodes=nodes.csv graph=knn graph.k=3",
        {"nodes.csv": pd.concat([rows] * 4, ignore_index=True)},
        label=("nodes.csv", "label"),
        measures={"nodes.csv": ["x0", "x1"]},
        tasks=("node", "contrast"),
    )


def directed_links(rng, size):
    example = network(rng, size, options="dataset.directed=true")
    edges = example.tables["edges.csv"]
    answered = edges.sample(frac=0.5, random_state=0).rename(columns={"source": "target", "target": "source"})
    example.tables["edges.csv"] = pd.concat([edges, answered], ignore_index=True)
    example.tasks, example.split = ("link",), None
    return example


def two_types(rng, size):
    """Users and items, whose ids overlap."""
    pairs = random_pairs(rng, 4 * size, size // 2, size // 4)
    return Example(
        "dataset=csv dataset.edges=edges.csv",
        {"edges.csv": pd.DataFrame(pairs, columns=["user_id", "item_id"])},
        ids={"edges.csv": ["user_id", "item_id"]},
        tasks=("link",),
    )


def labelled_edges(rng, size):
    """Some pairs have several rows, and some rows are there twice."""
    example = network(rng, size // 3, options="dataset.edge_label=kind dataset.edge_features=amount")
    edges = pd.concat([example.tables["edges.csv"]] * 2, ignore_index=True)
    edges = edges.assign(amount=rng.normal(size=len(edges)).round(3), kind=classes(rng, len(edges)))
    example.tables["edges.csv"] = pd.concat([edges, edges.head(size // 4)]).sort_index().reset_index(drop=True)
    example.label, example.split, example.tasks = ("edges.csv", "kind"), "edges.csv", ("edge",)
    example.measures["edges.csv"] = ["amount"]
    return example


def collection(rng, size):
    """Paths of three nodes."""
    graph, node = np.divmod(np.arange(3 * size), 3)
    nodes = pd.DataFrame({"graph": names("g", graph), "id": node, **measures(rng, len(node))})
    edges = pd.DataFrame({"graph": names("g", graph), "source": node, "target": node + 1})[node < 2]
    return Example(
        "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.graph_id=graph",
        {"nodes.csv": nodes.assign(label=classes(rng, size)[graph]), "edges.csv": edges},
        label=("nodes.csv", "label"),
        ids={"nodes.csv": ["graph", "id"], "edges.csv": ["graph", "source", "target"]},
        measures={"nodes.csv": ["x0"]},
        split="nodes.csv",
        split_by="graph",
    )


def arrays(rng, size):
    return Example(
        "dataset=npz dataset.path=graph.npz graph=none",
        {"graph.npz": pd.DataFrame({**measures(rng, size), "y": classes(rng, size)})},
        label=("graph.npz", "y"),
        measures={"graph.npz": ["x0"]},
        split="graph.npz",
        tasks=("node",),
    )


def ogb_folder(rng, size):
    return Example(
        "dataset=ogb dataset.path=ogb",
        {OGB_FILE: pd.DataFrame({**measures(rng, size), "y": classes(rng, size)})},
        label=(OGB_FILE, "y"),
        split=OGB_FILE,
        tasks=("node",),
    )


def molecules(rng, size):
    """Each beside its mirror image, with the same label."""
    chains = list(dict.fromkeys("".join(rng.choice(list("CNOS"), 6)) for _ in range(size // 2)))
    smiles = [f"F[C{turn}H](Cl){chain}" for chain in chains for turn in ("@", "@@")]
    table = pd.DataFrame({"id": names("m", 1000 + np.arange(len(smiles))), "smiles": smiles})
    return Example(
        "dataset=smiles dataset.path=molecules.csv",
        {"molecules.csv": table.assign(label=classes(rng, len(chains)).repeat(2))},
        label=("molecules.csv", "label"),
        ids={"molecules.csv": ["id"]},
        split="molecules.csv",
        tasks=("graph",),
    )


def mirror_relations(rng, size):
    head, tail = (names("e", end) for end in random_pairs(rng, 2 * size, size // 4, size // 4).T)
    parents = pd.DataFrame({"head": head, "relation": "parent of", "tail": tail})
    children = pd.DataFrame({"head": tail, "relation": "child of", "tail": head})
    return Example(
        "dataset=triples dataset.path=triples.csv layers=1",
        {"triples.csv": pd.concat([parents, children], ignore_index=True)},
        ids={"triples.csv": ["head", "tail"]},
        tasks=("link",),
    )


def ratings(rng, size):
    pairs = random_pairs(rng, 5 * size, size // 4, 25)
    table = pd.DataFrame({"user": names("u", pairs[:, 0]), "item": names("i", pairs[:, 1])})
    return Example(
        "dataset=ratings dataset.path=ratings.csv graph.min_ratings=2",
        {"ratings.csv": table.assign(rating=rng.integers(1, 6, len(table)))},
        label=("ratings.csv", "rating"),
        ids={"ratings.csv": ["user", "item"]},
        split="ratings.csv",
    )


def users_and_items(rng, size):
    example = ratings(rng, size)
    example.line = "dataset=ratings dataset.path=ratings.csv"
    example.tasks = ("recommend", "completion")
    return example


def series(rng, size):
    """Random walks, which nothing forecasts better than their last value."""
    rows = 3 * size
    walks = {name: steps.cumsum().round(4) for name, steps in measures(rng, rows).items()}
    table = pd.DataFrame({"time": pd.date_range("2024-01-13", periods=rows, freq="min"), **walks})
    return Example(
        "dataset=series dataset.path=series.csv dataset.window=4 dataset.stride=2 model=sage",
        {"series.csv": table.assign(label=classes(rng, rows))},
        label=("series.csv", "label"),
        measures={"series.csv": ["x0"]},
        split="series.csv",
    )


def meters(rng, size):
    example = series(rng, size)
    rows = 3 * size
    example.tables["series.csv"] = example.tables["series.csv"][["time"]].assign(
        mains=rng.normal(500, 50, rows).round(1), label=(rng.random(rows) < 0.2) * rng.normal(99, 5, rows).round(1)
    )
    example.measures, example.tasks = {"series.csv": ["mains"]}, ("disaggregate",)
    example.line += " graph=markov"
    return example


def events(rng, size):
    rows = 2 * size
    time = pd.Timestamp("2024-01-13") + pd.to_timedelta(rng.integers(1, 99, rows).cumsum(), "s")
    table = pd.DataFrame({"time": time, "sensor": names("s", rng.integers(4, size=rows)), "value": "ON"})
    return Example(
        "dataset=events dataset.path=events.csv dataset.window=3 dataset.stride=1",
        {"events.csv": table.assign(label=classes(rng, rows))},
        label=("events.csv", "label"),
        ids={"events.csv": ["sensor"]},
        split="events.csv",
    )


def scans(rng, size):
    table = pd.DataFrame(rng.integers(-90, -30, (size, 5))).add_prefix("ap")
    return Example(
        "dataset=scans dataset.path=scans.csv",
        {"scans.csv": table.assign(x=rng.random(size).round(4) * 50, y=rng.random(size).round(4) * 50)},
        label=("scans.csv", "x"),
        split="scans.csv",
    )


MAKERS = (
    *(network, rare_class, quantities, repeated_rows, directed_links, two_types, labelled_edges, collection, arrays),
    *(molecules, mirror_relations, ratings, users_and_items, series, meters, events, scans),
    *(ogb_folder, every_kind_of_column),
)


def example(maker, seed=0, size=100):
    return maker(np.random.default_rng(seed), size)


def readers():
    """The `dataset=` choices that need a file from the user."""
    found = set()
    for name, path in CONFIGS.choices("dataset").items():
        options = yaml.safe_load(path.read_text())["dataset"]
        fields = getattr(pkgutil.resolve_name(options["_target_"]), "__dataclass_fields__", {})
        if FILE_OPTIONS & set(options) and "data_dir" not in fields:
            found.add(name)
    return found


def with_task(line, task):
    return f"{line} task={task} hidden=16"


@functools.cache
def cases():
    """Each maker with each task that accepts its data."""
    accepted = []
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for maker in MAKERS:
            data = example(maker)
            line = data.write()
            for task in data.tasks or CONFIGS.choices("task"):
                try:
                    assemble(with_task(line, task))
                except InputError:
                    assert data.tasks is None, (maker.__name__, task)
                else:
                    accepted.append((maker, task))
    return accepted


def case_id(value):
    return getattr(value, "__name__", value)
