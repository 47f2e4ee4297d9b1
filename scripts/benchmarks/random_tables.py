"""Tables of a random network, in which each node has five edges."""

import numpy as np
import pandas as pd


def random_tables(num_nodes: int, num_features: int, with_text: bool = False) -> dict[str, pd.DataFrame]:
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


def saved_as_csv(frames: dict[str, pd.DataFrame]) -> dict[str, str]:
    paths = {name: f"{name}.csv" for name in frames}
    for name, frame in frames.items():
        frame.to_csv(paths[name], index=False)
    return paths


def as_options(paths: dict[str, str]) -> list[str]:
    return [f"dataset.{name}={path}" for name, path in paths.items()]
