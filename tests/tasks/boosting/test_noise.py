"""The intervals behind the sentence, against formulas and against simulations."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy import stats

from gnnrun.data.graph import Graph
from gnnrun.data.records import Labels, Parts
from gnnrun.probes.shuffling import shuffled
from gnnrun.reports.comparing.gains import interval
from gnnrun.tasks.boosting.noise import Answer, noise_of_differences
from gnnrun.tasks.objectives.regression import Regression, RegressionState
from gnnrun.tasks.objectives.supervision import Supervision


def test_for_a_mean_error_one_run_gets_the_interval_of_the_paired_t_test():
    truth, first, second = np.random.default_rng(0).normal(size=(3, 60, 1))
    items = np.arange(60)
    objective = Regression(RegressionState.fit(Labels(truth), items, "mae", "auto"))
    supervision = Supervision(objective, truth, Parts(items, items, items), torch.device("cpu"))
    rival = SimpleNamespace(supervision=supervision, test_groups=lambda most: items % most)
    noise = noise_of_differences("mae", {"a": Answer(objective, first), "b": Answer(objective, second)}, rival)

    errors = [np.abs(objective.scale.in_units(output) - truth).ravel() for output in (first, second)]
    gap = np.array([errors[0].mean() - errors[1].mean()])
    _, *ends = interval(gap, np.array([noise.standard_errors["a", "b"]]), noise.num_groups, 0)
    assert ends == pytest.approx(list(stats.ttest_rel(*errors).confidence_interval()))


def test_more_seeds_on_the_same_test_items_do_not_shrink_their_luck():
    one = interval(np.array([0.02]), np.array([0.02]), 100, 0)
    many = interval(np.full(50, 0.02), np.full(50, 0.02), 100, 0)
    assert many == pytest.approx(one)
    assert many.low < 0


@pytest.mark.parametrize("num_runs", [2, 5])
@pytest.mark.parametrize("seed_sd", [0, 0.02])
@pytest.mark.parametrize("is_redrawn", [False, True])
def test_where_there_is_no_gain_one_is_seldom_found(num_runs, seed_sd, is_redrawn):
    rng = np.random.default_rng(0)
    false_alarms = 0
    for _ in range(400):
        of_items = rng.normal(size=500) / 4
        tested = np.array([rng.permutation(of_items)[:100] if is_redrawn else of_items[:100] for _ in range(num_runs)])
        gaps = tested.mean(1) + seed_sd * rng.normal(size=num_runs)
        false_alarms += interval(gaps, stats.sem(tested, axis=1), 100, is_redrawn / 3).low > 0
    assert false_alarms / 400 < (0.06 if num_runs == 2 else 0.04)  # Two runs say little about the noise of seeds.


def test_shuffling_keeps_the_shape_of_a_network_and_the_types_at_each_edge():
    generator = torch.Generator().manual_seed(0)
    edges = torch.randint(40, (2, 100), generator=generator)
    graph = Graph(torch.empty(40, 0), edges, node_type=torch.randint(3, (40,), generator=generator))
    moved = shuffled(graph).edge_index
    assert (moved != edges).float().mean() > 0.7
    assert torch.equal(graph.node_type[moved], graph.node_type[edges])
    assert sorted(moved[1].bincount(minlength=40).tolist()) == sorted(edges[1].bincount(minlength=40).tolist())
