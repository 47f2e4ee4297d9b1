"""A training step seldom waits for a GPU. torch's meta device holds no values, so whatever would wait fails on it."""

import numpy as np
import pytest
import sample_files
import torch
from helpers import TINY, assemble
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.utils import to_dense_batch

from gnnrun.data.gpu.indexing import group_numbers
from gnnrun.data.gpu.sending import in_one_copy
from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.neighbours import NeighbourSampler
from gnnrun.models.numbering import Padding
from gnnrun.models.operator import added_loops

META = torch.device("meta")


@pytest.mark.parametrize("model", ["gcn", "gin", "sage", "gat", "tuned_sage"])
def test_a_new_sample_is_embedded_without_a_wait(model):
    experiment = assemble(f"{TINY} model={model} trainer=sampled dropout=0")
    encoder = experiment.encoder.to(META)
    sample = NeighbourSampler(experiment.task.graph, 3).sample(torch.arange(5), encoder.capabilities.reach)
    output = encoder(sample.to(META)).output
    output.sum().backward()
    assert output.is_meta
    assert all(weights.grad is not None for weights in encoder.parameters())


def test_batches_of_one_shared_graph_send_their_edges_once():
    samples = assemble(sample_files.series()).task.data
    first, second = (samples.batch(np.array(chosen)).to(META) for chosen in ([0, 1], [2, 3]))
    assert first.edge_index is second.edge_index
    assert first.x is not second.x


def test_a_graph_forgets_that_it_has_no_loops_when_it_gets_other_edges():
    graph = Graph(torch.ones(3, 1), torch.tensor([[0, 1], [1, 2]]), loopless=True)
    assert graph.keep_edges(torch.tensor([0])).loopless
    looped = graph.with_edges(edge_index=torch.tensor([[0, 1], [1, 1]]))
    assert added_loops(looped).tolist() == [0, 2]
    assert not looped.to(META).loopless


def test_tensors_of_any_type_and_layout_come_through_one_copy():
    tensors = [
        torch.tensor([True, False, True]),
        torch.arange(12).view(3, 4).T,
        torch.empty(2, 0, dtype=torch.long),
        torch.tensor(1.5, dtype=torch.float64),
        torch.ones(1, 3).expand(70, 3),
    ]
    arrived = in_one_copy(tensors, torch.device("cpu"))
    torch.testing.assert_close(arrived, tensors, rtol=0, atol=0)
    assert len({tensor.untyped_storage().data_ptr() for tensor in arrived}) == 1


@given(st.lists(st.integers(-5, 5)))
def test_groups_are_numbered_as_numpy_does(keys):
    numbers = group_numbers(torch.tensor(keys, dtype=torch.long))
    assert numbers.tolist() == np.unique(keys, return_inverse=True)[1].tolist()


@given(st.lists(st.integers(1, 4), min_size=1, max_size=5))
def test_a_batch_is_padded_as_pyg_does(sizes):
    batch = torch.repeat_interleave(torch.tensor(sizes))
    x = torch.arange(2.0 * len(batch)).view(-1, 2)
    padding = Padding.of(Graph(x, torch.empty(2, 0, dtype=torch.long), batch=batch, num_graphs=len(sizes)))
    torch.testing.assert_close((padding.pad(x), padding.is_node), to_dense_batch(x, batch))
    assert torch.equal(padding.unpad(padding.pad(x)), x)
