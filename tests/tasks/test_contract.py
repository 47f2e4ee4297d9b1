"""What every task must do."""

import numpy as np
import pytest
import torch
from helpers import CONFIGS, assemble
from task_examples import EXAMPLES, every_example

IN_BATCHES = ("node-sampled", "link-sampled", "link-triples", "graph", "forecast", "rating", "contrast-graphs", "walks")


def test_every_task_has_an_example():
    assert {name.partition("-")[0] for name in EXAMPLES} == set(CONFIGS.choices("task"))


def epoch_of(task, seed):
    batches = task.batches(torch.Generator().manual_seed(seed))
    return [np.asarray(batch).tolist() for batch in batches]


@every_example
def test_batches_depend_on_their_generator_alone(example):
    task = assemble(example()).task
    first = epoch_of(task, seed=1)
    epoch_of(task, seed=2)
    torch.manual_seed(99)
    global_state = torch.get_rng_state()
    assert epoch_of(task, seed=1) == first
    assert torch.equal(torch.get_rng_state(), global_state)


@pytest.mark.parametrize("name", IN_BATCHES)
def test_another_generator_gives_the_same_items_in_another_order(name):
    task = assemble(EXAMPLES[name]()).task
    first = np.concatenate(epoch_of(task, seed=1)).tolist()
    second = np.concatenate(epoch_of(task, seed=2)).tolist()
    assert first != second
    assert sorted(first) == sorted(second) == sorted(set(first))
