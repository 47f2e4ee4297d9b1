"""The options of the tuned classic GNNs reach every stack from the command line, or are refused."""

import importlib

import pandas as pd
import pytest
import sample_files
from helpers import CONFIGS, TINY, assemble, refusal

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.models.stack import Stack, Wiring

ALL = "skip=learned model.input_map=linear model.input_dropout=0.1 model.dropout_at=after model.feed_forward=true"


def test_the_file_of_every_stack_that_has_a_skip_lists_the_wiring():
    missing = {}
    for name in CONFIGS.choices("model"):
        config = plan_jobs([f"model={name}"], CONFIGS)[0].config
        module, _, class_name = config.model.target.rpartition(".")
        if issubclass(getattr(importlib.import_module(module), class_name), Stack) and config.skip is not None:
            missing[name] = set(Wiring.__annotations__) - set(config.model.options)
    assert len(missing) >= 13
    assert set().union(*missing.values()) == {"linear_head"}  # Some models always have one.


@pytest.mark.parametrize(
    "model", ["gcn", "simple", "mlp", "sage", "gin", "general", "mpnn", "gat", "gatv2", "filter_gnn"]
)
def test_a_model_passes_the_wiring_on(model):
    experiment = assemble(f"{TINY} model={model} dropout=0.2 {ALL}")
    encoder = experiment.encoder
    assert (encoder.input_map, encoder.input_dropout.rate, encoder.dropout_at) == ("linear", 0.1, "after")
    experiment.task.loss(encoder, next(iter(experiment.task.batches(None)))).backward()
    for block in encoder.blocks:
        assert block.learned_skip.weight.grad.any()
        assert block.feed_forward.widen.weight.grad.any()


@pytest.mark.parametrize("model", ["sgc", "appnp", "gcnii", "graph_unet"])
def test_a_model_that_is_no_stack_refuses_a_learned_skip(model):
    assert "skip=learned must be 'none', 'residual', 'initial' or 'concat'" in refusal(f"model={model} skip=learned")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("skip=learned model.linear_head=false", "ends in a linear map either way"),
        ("model.feed_forward_norm=batch", "it is for model.feed_forward=true"),
        ("dropout=0 model.dropout_at=after", "dropout is 0"),
        ("layers=1 model.feed_forward=true", "there is no hidden layer"),
        ("layers=1 model.input_dropout=0 dropout=0.3", "dropout=0.3 has no effect"),
        ("epochs=0 trainer.warmup=5", "epochs=0 trains nothing"),
    ],
)
def test_an_option_without_an_effect_is_refused(gnnrun, options, message):
    assert message in " ".join(gnnrun(f"{TINY} {options}", status=2).err.split())


def test_the_advice_of_a_skip_suits_a_model_with_a_linear_head():
    assert "model.linear_head" not in assemble(f"{TINY} model.linear_head=true skip=concat").unused_options()


def test_a_feed_forward_block_counts_in_the_estimate_of_memory():
    plain, wider = (assemble(f"{TINY} skip=residual model.feed_forward={flag}") for flag in ("false", "true"))
    # Each of the two blocks keeps at least its inner layer, of 32 floats for each of the 120 nodes.
    of_weights = 7 * 4 * sum(p.numel() for block in wider.encoder.blocks for p in block.feed_forward.parameters())
    assert wider.need.size - plain.need.size - of_weights >= 2 * 32 * 120 * 4


def test_a_saved_run_with_all_of_it_is_probed_and_predicts_the_same(gnnrun, without_plots):
    outcome = gnnrun(f"{sample_files.network()} {ALL} layers=3 feature_norm=batch epochs=4 trainer.warmup=2")
    assert {"mad_by_layer/1", "mad_by_layer/2", "mad_by_layer/3"} <= outcome.metrics.keys()
    depth = pd.read_csv(outcome.run / "depth.csv")
    assert len(depth) == 6
    assert (depth["gradient_norm"] > 0).all()

    gnnrun(f"predict {outcome.run} --out again.csv")
    first, again = (pd.read_csv(path).filter(like="p_") for path in (outcome.run / "predictions.csv", "again.csv"))
    pd.testing.assert_frame_equal(first, again, atol=1e-5)
