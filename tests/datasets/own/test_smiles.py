"""The features of molecules."""

import numpy as np
from helpers import assemble, write

TWINS = [("C[C@H](N)O", "C[C@@H](N)O"), ("C/C=C/O", "C/C=C\\O"), ("C[O-].[Na+]", "C[O-].[K+]"), ("C[Fe+2]", "C[Fe+3]")]


def test_features_tell_molecules_apart_and_mirror_images_stay_together():
    smiles = ["C" * size + end for size in range(8) for pair in TWINS for end in pair]
    write("m.csv", id=[f"m{row:02}" for row in range(64)], smiles=smiles, y=np.arange(64) / 3)
    task = assemble("dataset=smiles dataset.path=m.csv").task
    assert len(np.unique(task.data.plain_features(np.arange(64)), axis=0)) == 64
    part = task.parts.names(64).reshape(8, 4, 2)
    assert (part[:, :2, 0] == part[:, :2, 1]).all()


def test_a_molecule_has_the_same_features_however_it_is_written():
    write(
        "m.csv",
        id=range(8),
        smiles=["N[C@@H](C)C(=O)O", "C[C@H](N)C(=O)O", *("C" * n for n in range(1, 7))],
        y=np.arange(8) / 3,
    )
    first, second = assemble("dataset=smiles dataset.path=m.csv").task.data.plain_features(np.arange(2))
    assert np.array_equal(first, second)
