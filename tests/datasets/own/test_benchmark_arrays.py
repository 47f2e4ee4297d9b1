"""`dataset=npz` on files such as those of the heterophily benchmarks."""

import numpy as np
from helpers import assemble


def test_their_names_and_masks_give_the_same_record_as_pygs():
    rng = np.random.default_rng(0)
    x, y, edges = rng.normal(size=(60, 3)), np.arange(60) % 3, rng.integers(60, size=(100, 2))
    part = np.stack([rng.permutation(60) % 3 for _ in range(4)])
    masks = {name: part == code for code, name in enumerate(("train", "val", "test"))}
    np.savez("theirs.npz", node_features=x, node_labels=y, edges=edges, **{f"{k}_masks": m for k, m in masks.items()})
    np.savez("wide.npz", x=x, y=y, edge_index=edges.T, **{f"{k}_mask": m for k, m in masks.items()})
    np.savez("pygs.npz", x=x, y=y, edge_index=edges.T, **{f"{k}_mask": m.T for k, m in masks.items()})

    theirs, wide, pygs = (
        assemble(f"dataset=npz dataset.path={name}.npz split.fold=3") for name in ("theirs", "wide", "pygs")
    )
    assert theirs.record.fingerprint == wide.record.fingerprint == pygs.record.fingerprint
    assert theirs.task.parts.test.tolist() == np.flatnonzero(part[3] == 2).tolist()
