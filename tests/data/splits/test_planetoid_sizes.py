import numpy as np
import pytest
from helpers import TINY, assemble, refusal

LINE = f"{TINY} split=planetoid split.train=5 split.val=20 split.test=30"


def test_sizes_and_seed():
    experiment = assemble(f"{LINE} split_seed=1")
    parts = experiment.task.parts
    assert set(np.bincount(experiment.record.labels.values[parts.train])) == {5}
    assert (len(parts.val), len(parts.test)) == (20, 30)
    assert "split_seed" not in experiment.unused_options()
    assert assemble(f"{LINE} split_seed=2").task.parts.test.tolist() != parts.test.tolist()
    assert "too few for split.val=500" in refusal(f"{TINY} split=planetoid split.train=5")


def test_the_seed_123_gives_tunedgnns_split_of_cora(real_data):
    path = real_data / "tunedgnn-splits" / "cora_split.npz"
    if not path.exists():
        pytest.skip("needs tunedGNN's split")
    parts = assemble("dataset=cora split=planetoid split_seed=123 split.repeats=apart").task.parts
    with np.load(path) as theirs:
        assert [set(parts[part]) for part in ("train", "test")] == [set(theirs["train"]), set(theirs["test"])]
