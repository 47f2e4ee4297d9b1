"""Common neighbours, the three forms of triples and their softmax, against plain formulas and PyG."""

import numpy as np
import pytest
import sample_files
import torch
import torch.nn.functional as F
from helpers import TINY, assemble, refusal, trained
from torch_geometric import nn as pyg

from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.heads.triples import TripleHead
from gnnrun.models.readout.common_neighbours import CommonNeighbours
from gnnrun.tasks.links import triple_losses

NCN = f"{TINY} task=link task.decoder=ncn"


def test_ncn_sums_the_rows_of_the_common_neighbours():
    matrix = adjacency(np.random.default_rng(0).integers(12, size=(2, 25)), 12)
    dense = torch.tensor(matrix.toarray())
    decoder = CommonNeighbours(4, directed=False).eval()
    z = torch.randn(12, 4, requires_grad=True)
    source, target = pairs = torch.randint(12, (2, 40))
    shared = dense[source] * dense[target]
    of_neighbours = decoder.beta * decoder.of_neighbours(shared @ z) * shared.any(1, keepdim=True)
    expected = decoder.of_both(decoder.of_ends(z[source] * z[target]) + of_neighbours).squeeze(1)
    logits = decoder(z, pairs, matrix)
    torch.testing.assert_close(logits, expected)
    torch.testing.assert_close(*(torch.autograd.grad(value.sum(), z) for value in (logits, expected)))


def test_a_step_of_ncn_sees_every_training_link_but_its_own():
    experiment = assemble(NCN)
    task = experiment.task
    seen = []
    experiment.encoder.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].edge_index.numpy()))
    task.head.register_forward_pre_hook(lambda _, inputs: seen.append(np.stack(inputs[2].nonzero())))
    batch, *_ = task.batches(torch.default_generator)
    task.loss(experiment.encoder, batch)
    others = np.delete(task.scorer.positive["train"], batch, axis=1)
    expected = {frozenset(link) for link in others.T.tolist()}
    assert [{frozenset(link) for link in edges.T.tolist()} for edges in seen] == [expected, expected]


def test_refusals():
    assert "is always 1" in refusal(f"{NCN} task.metric=hits_at_100")
    assert "Use trainer=full" in refusal(f"{NCN} trainer=sampled")
    assert "for links with types" in refusal(f"{TINY} task=link task.loss=softmax")
    assert "needs edge types" in refusal(f"{TINY} task=link task.decoder=rotate")


@pytest.mark.parametrize("form", ["complex", "rotate", "distmult"])
def test_triples_score_as_in_pyg(form):
    head = TripleHead(2, 6, form)
    z = torch.randn(7, 6)
    relations = head.relations.detach()
    if form == "distmult":
        theirs = pyg.DistMult(7, 4, 6)
        tables = {"node_emb": z, "rel_emb": relations}
    elif form == "complex":
        theirs = pyg.ComplEx(7, 4, 3)
        tables = {
            "node_emb": z[:, :3],
            "node_emb_im": z[:, 3:],
            "rel_emb": relations[:, :3],
            "rel_emb_im": relations[:, 3:],
        }
    else:
        theirs = pyg.RotatE(7, 4, 3, margin=0.0)
        tables = {"node_emb": z[:, :3], "node_emb_im": z[:, 3:], "rel_emb": relations[:, 3:].atan2(relations[:, :3])}
    theirs.load_state_dict({f"{name}.weight": table for name, table in tables.items()})
    source, target, relation = triples = torch.stack([torch.randint(limit, (20,)) for limit in (7, 7, 4)])
    expected = theirs(source, relation, target)
    torch.testing.assert_close(head(z, triples), expected)
    torch.testing.assert_close(head.against(z[source], relation, z)[range(20), target], expected, atol=1e-4, rtol=1e-4)


def test_the_softmax_is_over_all_nodes_and_a_sample_stands_for_them(monkeypatch):
    task = assemble(f"{sample_files.triples()} task.decoder=distmult task.penalty=0.1").task
    loss = task.scorer.training_loss
    z = 0.1 * torch.randn(loss.num_nodes, task.inputs.width)
    batch = torch.arange(loss.triples.shape[1])
    source, target, relation = loss.triples
    factors = z[source], task.head.relations[relation], z[target]
    penalty = sum(factor.abs().pow(3).sum(1) for factor in factors).mean()
    expected = F.cross_entropy(factors[0] * factors[1] @ z.T, target) + 0.1 * penalty
    torch.testing.assert_close(loss(lambda nodes: (z, nodes), batch), expected)
    monkeypatch.setattr(triple_losses, "MOST_CANDIDATES", 20)
    assert loss(lambda nodes: (z, nodes), batch).item() == pytest.approx(expected.item(), abs=0.05)


@pytest.mark.parametrize("decoder", ["complex", "rotate"])
def test_calibrated_scores_tell_held_out_triples_from_wrong_ones(decoder):
    experiment, _ = trained(f"{sample_files.triples()} layers=1 hidden=8 epochs=40 lr=0.05 task.decoder={decoder}")
    task = experiment.task
    known = task.data.known_triples
    true = known.all[:, task.parts.test]
    with torch.no_grad():
        task.after_training(experiment.encoder)
        z = experiment.encoder(task.graph).output
        of_true, of_false = (
            task.head(z, torch.tensor(triples)).sigmoid().mean()
            for triples in (true, known.with_other_tails(true, np.random.default_rng(1)))
        )
    assert of_true > 0.8 > 0.2 > of_false


@pytest.mark.usefixtures("without_plots")
def test_a_refit_keeps_the_calibration_of_the_first_fit(gnnrun):
    run = gnnrun(f"{sample_files.triples()} epochs=3 refit=true").run
    first, second = (torch.load(run / name)["task.head.calibration"] for name in ("first_fit_weights.pt", "weights.pt"))
    assert first.tolist() == second.tolist() != [1, 0]
