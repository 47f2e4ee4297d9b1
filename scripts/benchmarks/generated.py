"""Random data of each kind that gnnrun reads, as the tables that a user would have. `size` counts its main items."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

Tables = dict[str, pd.DataFrame]
"""By the data set's option that names each."""
START = "2024-01-01"


def network(size: int, degree: int = 10, features: int = 32, with_text: bool = False) -> Tables:
    rng = np.random.default_rng(0)
    ids = np.arange(size)
    columns = _numbers(rng, "x", size, features)
    if with_text:
        ids = np.strings.add("node ", ids.astype(str))
        columns |= {f"kind{column}": rng.choice(list("ABCDEFGHIJ"), size) for column in range(6)}
    return {
        "nodes": pd.DataFrame({"id": ids, **columns, "label": rng.integers(5, size=size)}),
        "edges": pd.DataFrame(rng.choice(ids, (size * degree // 2, 2)), columns=["source", "target"]),
    }


def rich_network(size: int, degree: int) -> Tables:
    """Its nodes have types, and its edges have types, labels and four features."""
    rng = np.random.default_rng(1)
    tables = network(size, degree)
    count = len(tables["edges"])
    tables["nodes"]["kind"] = rng.choice(["paper", "author", "venue"], size)
    of_edges = {"relation": rng.choice(list("abcd"), count), "verdict": rng.choice(["good", "bad", "fair"], count)}
    tables["edges"] = tables["edges"].assign(**of_edges, **_numbers(rng, "e", count, 4))
    return tables


def network_with_hubs(size: int) -> Tables:
    """Directed and weighted, with degrees that follow a power law. A third of the nodes receive nothing."""
    rng = np.random.default_rng(2)
    tables = network(size, features=48)
    count = 6 * size
    source, target = (rng.permutation(size)[(size * rng.random(count) ** power).astype(int)] for power in (2, 7))
    tables["edges"] = pd.DataFrame({"source": source, "target": target, "weight": rng.lognormal(size=count).round(3)})
    return tables


def posts(size: int) -> Tables:
    """Each has a text of 20 words and up to five tags, both as unevenly common as real ones, and ten edges."""
    rng = np.random.default_rng(3)
    tables = network(size, degree=20, features=4)
    words = _unevenly(rng, _made_up_words(rng, 50_000), (size, 20))
    tags = _unevenly(rng, _made_up_words(rng, 2000), (size, 5))
    tables["nodes"] = tables["nodes"].assign(
        text=[f"{' '.join(row[:8]).capitalize()}, {' '.join(row[8:])}." for row in words],
        tags=["|".join(row[:count]) for row, count in zip(tags, rng.integers(6, size=size), strict=True)],
    )
    return tables


def collection(size: int, nodes: int, degree: int) -> Tables:
    """Graphs of about `nodes` nodes, whose edges have four features."""
    rng = np.random.default_rng(0)
    counts = rng.integers(nodes // 2, 3 * nodes // 2, size)
    graph = np.repeat(np.arange(size), counts)
    of_nodes = {"id": np.arange(len(graph)), "graph": graph, "label": rng.integers(2, size=size)[graph]}
    owner = np.repeat(np.arange(size), counts * degree // 2)
    source, target = (counts.cumsum() - counts)[owner] + rng.integers(counts[owner], size=(2, len(owner)))
    return {
        "nodes": pd.DataFrame(of_nodes | _numbers(rng, "x", len(graph), 16)),
        "edges": pd.DataFrame({"source": source, "target": target, **_numbers(rng, "e", len(owner), 4)}),
    }


def series(size: int, sensors: int = 16, with_label: bool = True) -> Tables:
    rng = np.random.default_rng(0)
    columns = {"time": pd.date_range(START, periods=size, freq="min"), **_numbers(rng, "s", size, sensors)}
    if with_label:
        columns["activity"] = _activities(size)
    return {"path": pd.DataFrame(columns)}


def meter(size: int) -> Tables:
    rng = np.random.default_rng(0)
    kettle, fridge = (watts * (rng.random(size) < share) for watts, share in ((2000, 0.1), (100, 0.4)))
    columns = {"main": (kettle + fridge + rng.gamma(2, 50, size)).round(), "kettle": kettle, "fridge": fridge}
    return {"path": pd.DataFrame({"time": pd.date_range(START, periods=size, freq="min"), **columns})}


def events(size: int) -> Tables:
    rng = np.random.default_rng(0)
    time = pd.Timestamp(START) + pd.to_timedelta(rng.integers(1, 60, size).cumsum(), unit="s")
    sensor = np.strings.add("M", rng.integers(30, size=size).astype(str))
    columns = {"time": time, "sensor": sensor, "value": rng.choice(["ON", "OFF"], size), "activity": _activities(size)}
    return {"path": pd.DataFrame(columns)}


def scans(size: int, heard: int = 15, access_points: int = 100) -> Tables:
    rng = np.random.default_rng(0)
    places, points = 200 * rng.random((size, 2)), 200 * rng.random((access_points, 2))
    distances = np.linalg.norm(places[:, None] - points, axis=2)
    is_heard = distances < np.sort(distances)[:, [heard]]
    strengths = np.where(is_heard, -30 - distances // 3, 100).astype(int)
    table = pd.DataFrame(strengths, columns=[f"WAP{number:03}" for number in range(1, access_points + 1)])
    return {"path": table.assign(x=places[:, 0].round(2), y=places[:, 1].round(2), floor=rng.integers(3, size=size))}


def ratings(size: int, items: int = 500, each: int = 50) -> Tables:
    """Of `size` users."""
    rng = np.random.default_rng(0)
    item = rng.random((size, items)).argsort(1)[:, :each].ravel()
    columns = {"user": np.repeat(np.arange(size), each), "item": item, "rating": rng.integers(1, 6, len(item))}
    return {"path": pd.DataFrame(columns)}


def triples(size: int) -> Tables:
    rng = np.random.default_rng(0)
    head, tail = np.strings.add("thing", rng.integers(size // 10, size=(2, size)).astype(str))
    relation = np.strings.add("relation", rng.integers(10, size=size).astype(str))
    return {"path": pd.DataFrame({"head": head, "relation": relation, "tail": tail})}


def molecules(size: int) -> Tables:
    rng = np.random.default_rng(0)
    pieces = rng.choice(["C", "CC", "CN", "CO", "C(=O)", "C(F)", "c1ccccc1", "C1CCNCC1"], (size, 7))
    return {"path": pd.DataFrame({"smiles": map("".join, pieces), "label": rng.standard_normal(size).round(3)})}


def new_folder() -> Path:
    """In the working directory, and relative to it, so that no path has a space."""
    return Path(Path(tempfile.mkdtemp(dir=".")).name)


def saved(tables: Tables, suffix: str = "parquet") -> dict[str, Path]:
    folder = new_folder()
    paths = {name: folder / f"{name}.{suffix}" for name in tables}
    for name, table in tables.items():
        write = {"parquet": table.to_parquet, "xlsx": table.to_excel}.get(suffix, table.to_csv)
        write(paths[name], index=False)
    return paths


def as_options(dataset: str, paths: dict[str, Path]) -> str:
    return " ".join([f"dataset={dataset}", *(f"dataset.{name}={path}" for name, path in paths.items())])


def _numbers(rng: np.random.Generator, prefix: str, rows: int, columns: int) -> dict[str, np.ndarray]:
    return {f"{prefix}{column}": rng.standard_normal(rows).round(4) for column in range(columns)}


def _made_up_words(rng: np.random.Generator, count: int) -> np.ndarray:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return np.array(["".join(row) for row in rng.choice(syllables, (count, 3))], dtype=object)


def _unevenly(rng: np.random.Generator, choices: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """By Zipf's law: the nth is drawn in proportion to 1 / n."""
    weights = 1 / np.arange(1, len(choices) + 1)
    return rng.choice(choices, shape, p=weights / weights.sum())


def _activities(size: int) -> np.ndarray:
    return np.array(["walk", "sit", "cook"])[np.arange(size) // 25 % 3]
