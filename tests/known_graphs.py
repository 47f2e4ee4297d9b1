"""Networks on which it is known whether the graph helps. Each function writes its files and returns the command."""

import numpy as np
from helpers import write

LINE = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv"


def write_network(x, label, source, target, **of_edges):
    write(
        "nodes.csv", id=np.arange(len(x)), **{f"x{column}": x[:, column] for column in range(x.shape[1])}, label=label
    )
    write("edges.csv", source=source, target=target, **of_edges)
    return LINE


def yes_or_no(values):
    return np.where(values > 0, "yes", "no")


def noise_graph(size=1500, seed=0, columns=3, deciding=1):
    """The sum of a node's first features tells its class, and the edges are random."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(size, columns)).round(4)
    return write_network(x, yes_or_no(x[:, :deciding].sum(1)), *rng.integers(size, size=(2, 3 * size)))


def told_from_afar(hops, size=1500, seed=0):
    """Each node hears one other, and its class is the sign of a feature of the node so many edges before it."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(size, 2)).round(4)
    ring = rng.permutation(size)
    told = np.empty(size)
    told[ring] = x[np.roll(ring, hops), 0]
    return write_network(x, yes_or_no(told), np.roll(ring, 1), ring) + " dataset.directed=true"
