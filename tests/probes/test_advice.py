"""Following the diagnosis' advice gives a better run."""

import pytest

pytestmark = pytest.mark.usefixtures("without_plots")

BLOCKS = "dataset=sbm dataset.size=400"
WIDE = f"{BLOCKS} dataset.dimensions=200"


def following(line, advice):
    keys = [word.partition("=")[0] for word in advice.split()]
    return " ".join([*(word for word in line.split() if word.partition("=")[0] not in keys), advice])


@pytest.mark.parametrize(
    ("line", "verdict", "advice"),
    [
        (f"{BLOCKS} model=simple layers=16 epochs=40", "over-smoothed", "skip=concat"),
        (f"{BLOCKS} layers=16 epochs=40", "failed to train", "skip=concat"),
        (f"{BLOCKS} lr=1e-7 epochs=20 seed=1", "failed to train", "lr=0.01"),
        ("dataset=digits layers=16 epochs=30", "over-smoothed and failed to train", "skip=concat"),
        (f"{WIDE} model=mlp hidden=64 epochs=40", "overfitted", "model=sage"),
        (f"{BLOCKS} dataset.homophily=0.25 dataset.signal=3 epochs=100", "unclear", "model=sage"),
        (f"{BLOCKS} layers=8 normalization=none epochs=60", "unclear", "normalization=mean skip=concat"),
        (f"{BLOCKS} weight_decay=5 epochs=60", "unclear", "weight_decay=5e-4"),
        (f"{BLOCKS} lr=0.002 epochs=5", "unclear", "epochs=200"),
    ],
)
def test_the_advice_gives_a_clearly_better_run(gnnrun, line, verdict, advice):
    first = gnnrun(line)
    assert (first.result["diagnosis"]["verdict"], first.result["diagnosis"]["advice"]) == (verdict, advice)
    assert f"Try {advice}." in first.out
    second = gnnrun(following(line, advice))
    assert second.metrics["val/accuracy"] > first.metrics["val/accuracy"] + 0.15


def test_more_epochs_are_not_advised_after_stopping_early(gnnrun):
    done = gnnrun(f"{BLOCKS} dataset.signal=0.5 dataset.homophily=0.25 model=mlp trainer.patience=5")
    assert (done.result["diagnosis"]["verdict"], done.result["diagnosis"]["advice"]) == ("unclear", "")
