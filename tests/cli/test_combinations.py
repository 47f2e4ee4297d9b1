"""Every shipped combination trains a step and predicts, or is refused with a message."""

import pytest
import sample_files
import torch
from helpers import CONFIGS, TINY, assemble

from gnnrun.errors import InputError
from gnnrun.training.loop import Training

DATA = {"sbm": lambda: TINY} | {
    name: getattr(sample_files, name)
    for name in ("labelled_edges", "typed", "collection", "triples", "series", "meter", "events", "scans", "ratings")
}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")),
]


def trains(line, changes):
    keys = {change.partition("=")[0] for change in changes.split()}
    try:
        experiment = assemble(
            " ".join(
                word
                for word in line.split()
                if word.partition("=")[0] not in keys and not ("graph" in keys and word.startswith("graph."))
            )
            + " "
            + changes
        )
    except InputError as error:
        assert len(str(error)) > 20
        return False
    task, encoder = experiment.task, experiment.encoder
    first = list(task.batches())[:1]
    task.batches = lambda: first
    training = Training(experiment.trainer, task, encoder)
    before = [weights.clone() for weights in experiment.model.parameters()]
    assert len(list(training.epochs(lambda validation: {}))) == 1
    assert not all(map(torch.equal, before, experiment.model.parameters())), changes
    with torch.no_grad():
        task.after_training(encoder)
        assert f"test/{task.shown[0]}" in task.evaluate(encoder, ["test"]) and len(task.predict(encoder).table), changes
    return True


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("group", ["model", "task", "graph", "split", "trainer"])
@pytest.mark.parametrize("data", DATA)
def test_each_choice_on_each_kind_of_data(data, group, device):
    line = f"{DATA[data]()} epochs=1 device={device}"
    accepted = [
        name
        for name in CONFIGS.choices(group)
        if trains(line, f"{group}={name}" + " layers=2" * (name in ("gcnii", "appnp")))
    ]
    assert len(accepted) >= (14 if group == "model" else 1)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("task", ["node", "link", "contrast", "reconstruct"])
def test_each_model_on_each_task_in_mixed_precision(task, device):
    line = f"{sample_files.typed()} epochs=1 device={device} task={task} trainer.precision=mixed"
    assert (
        sum(
            trains(line, f"model={name}" + " layers=2" * (name in ("gcnii", "appnp")))
            for name in CONFIGS.choices("model")
        )
        >= 14
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["full", "mixed"])
def test_each_pooling_and_aggregation(precision, device):
    line = f"{sample_files.collection()} epochs=1 device={device} trainer.precision={precision}"
    assert all(
        trains(line, f"pooling={name}")
        for name in ("sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff")
    )
    assert all(
        trains(line, f"model={model} aggregation={name}")
        for model in ("gin", "mpnn")
        for name in ("max", "set", "janossy")
    )
