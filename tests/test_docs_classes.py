"""The classes that the docs define compute what the text says, against dense formulas worked out here.

Where a page's class differs from that of the released docs, both are checked: users have copied the released one.
"""

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
import yaml
from doc_pages import File, page_text, released_pages, steps_of
from helpers import TINY, graph, random_graph


def files_of(text):
    return {step.name: step for step in steps_of(text) if isinstance(step, File)}


def editions(page, module):
    """The files of a page, today and, if this module was another then, as released."""
    current = files_of(page_text(page))
    released = files_of(released_pages()[page])
    found = [pytest.param(current, id="current")]
    if module in released and released[module] != current[module]:
        found.append(pytest.param(released, id="released"))
    return found


def class_in(files, module, name):
    variables = {"__name__": __name__}
    exec(files[module].text, variables)
    return variables[name]


def write_all(files):
    for file in files.values():
        file.write()


def adjacency(graph, scale=1.0):
    """A[i, j] is the weight of the edge from j to i."""
    source, target = graph.edge_index
    matrix = torch.zeros(graph.num_nodes, graph.num_nodes)
    matrix[target, source] = graph.edge_weight * scale
    return matrix


def shake(module):
    """Biases start at zero, where a formula that forgot one would pass."""
    for parameter in module.parameters():
        torch.nn.init.normal_(parameter)
    return module.eval()


@pytest.mark.parametrize("files", editions("architecture.md", "mine/high_pass.py"))
def test_high_pass_takes_a_share_of_the_mean_of_the_neighbours_from_each_node(files):
    strength = yaml.safe_load(files["mine/model/high_pass.yaml"].text)["model"]["strength"]
    high_pass = class_in(files, "mine/high_pass.py", "HighPass")
    encoder = shake(high_pass(strength=strength, in_channels=5, out_channels=3, layers=2, hidden=4))
    network = random_graph(0, weighted=True, density=0.15)

    weights = adjacency(network)
    degrees = weights.sum(1, keepdim=True)
    assert (degrees == 0).any(), "a node without neighbours should be among them"
    operator = torch.eye(network.num_nodes) - strength * weights / degrees.clamp(min=1e-9)
    first, second = (module for module in encoder.modules() if isinstance(module, torch.nn.Linear))
    hidden = (operator @ (network.x @ first.weight.T + first.bias)).relu()
    expected = operator @ (hidden @ second.weight.T + second.bias)
    torch.testing.assert_close(encoder(network).output, expected)


@pytest.mark.parametrize("files", editions("architecture.md", "mine/ring.py"))
def test_ring_is_one_cycle_of_alternating_classes(files):
    network = class_in(files, "mine/ring.py", "Ring")(size=6).read()
    assert sorted(sorted(link) for link in network.link_index.T.tolist()) == [
        [0, 1], [0, 5], [1, 2], [2, 3], [3, 4], [4, 5],
    ]  # fmt: skip
    assert network.labels.values.tolist() == [0, 1, 0, 1, 0, 1]
    assert network.ids.tolist() == ["0", "1", "2", "3", "4", "5"]


def smoothed_cross_entropy(run, smoothing=0.1):
    """On the training nodes, from the probabilities that the run saved."""
    train = pd.read_csv(run / "predictions.csv").query("split == 'train'")
    log_probabilities = np.log(train.filter(regex="^p_").to_numpy())
    num_classes = log_probabilities.shape[1]
    targets = (1 - smoothing) * np.eye(num_classes)[train["label"]] + smoothing / num_classes
    return -(targets * log_probabilities).sum(axis=1).mean()


def assert_trains_with_label_smoothing(gnnrun, options):
    """The loss that training saw at the best epoch must be the smoothed loss of what the run then predicts."""
    outcome = gnnrun(f"--config-dir mine {TINY} task=smoothed dropout=0 trainer.monitor=loss epochs=60 {options}")
    losses = pd.read_csv(outcome.run / "history.csv", index_col="epoch")["train/loss"]
    # An epoch's loss is taken before its step, so that of the best weights is in the next row.
    epoch = min(outcome.metrics["best_epoch"] + 1, len(losses))
    assert losses[epoch] == pytest.approx(smoothed_cross_entropy(outcome.run), rel=0.03)
    assert losses[epoch] != pytest.approx(smoothed_cross_entropy(outcome.run, smoothing=0), rel=0.1)


@pytest.mark.parametrize("files", editions("architecture.md", "mine/smoothed.py"))
def test_smoothed_trains_with_label_smoothing(gnnrun, files):
    write_all(files)
    assert_trains_with_label_smoothing(gnnrun, "")


def test_smoothed_trains_the_head_on_a_pretrained_encoder(gnnrun):
    """The released example left out the head, which only a pre-trained encoder has."""
    write_all(files_of(page_text("architecture.md")))
    pretrained = gnnrun(f"{TINY} task=contrast hidden=16 epochs=2").run
    assert_trains_with_label_smoothing(gnnrun, f"init_from={pretrained}")


def chebyshev_convolution(x, laplacian, convolution):
    """Σ_k T_k(L - I) X W_k + b, with T_k the Chebyshev polynomials."""
    shift = laplacian - torch.eye(len(x))
    terms = [x, shift @ x]
    while len(terms) < len(convolution.lins):
        terms.append(2 * shift @ terms[-1] - terms[-2])
    return sum(term @ linear.weight.T for term, linear in zip(terms, convolution.lins, strict=True)) + convolution.bias


@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("files", editions("own-data.md", "mine/chebyshev.py"))
def test_chebyshev_is_two_layers_of_polynomials_in_the_weighted_laplacian(files, order):
    chebyshev = class_in(files, "mine/chebyshev.py", "Chebyshev")
    encoder = shake(chebyshev(in_channels=2, out_channels=3, hidden=4, order=order))
    link_weights = torch.tensor([1.0, 2.0, 0.5, 3.0])
    network = graph(torch.randn(4, 2).tolist(), [(0, 1), (1, 2), (2, 0), (2, 3)], weight=link_weights.repeat(2))

    weights = adjacency(network)
    scale = weights.sum(1).rsqrt()
    laplacian = torch.eye(4) - scale[:, None] * weights * scale
    first, second = encoder.children()
    assert len(first.lins) == order
    hidden = chebyshev_convolution(network.x, laplacian, first).relu()
    expected = chebyshev_convolution(hidden, laplacian, second)
    encoding = encoder(network)
    torch.testing.assert_close(encoding.output, expected)
    torch.testing.assert_close(encoding.layers, [hidden, expected])


def test_the_probes_cannot_reach_the_messages_of_chebyshev(gnnrun):
    write_all(files_of(page_text("own-data.md")))
    assert "message_scale" in gnnrun(f"--config-dir mine {TINY} model=chebyshev probes=[stability]", status=2).err


@pytest.mark.parametrize("files", editions("probes.md", "mine/scaled.py"))
def test_scaled_normalises_first_and_scales_afterwards(files):
    encoder = shake(class_in(files, "mine/scaled.py", "Scaled")(in_channels=5, out_channels=3))
    network = random_graph(0, weighted=True)
    message_scale = torch.rand(network.num_edges)

    weights = adjacency(network)
    added_loops = torch.diag(weights.diagonal() == 0).float()
    scale = (weights + added_loops).sum(1).rsqrt()
    operator = scale[:, None] * (adjacency(network, message_scale) + added_loops) * scale
    (convolution,) = encoder.children()
    expected = operator @ network.x @ convolution.lin.weight.T + convolution.bias
    torch.testing.assert_close(encoder(network.with_edges(message_scale=message_scale)).output, expected)


def test_the_tempered_head_comes_back_on_new_data_with_its_temperature(gnnrun):
    write_all(files_of(page_text("architecture.md")))
    line = f"--config-dir mine {sample_files.network()} task=tempered epochs=0"
    cold, warm = gnnrun(f"{line} task.temperature=1.0,4.0").runs
    gnnrun(f"predict {warm} --trust dataset.nodes=nodes.csv --out new.csv")

    def log_odds(path):
        table = pd.read_csv(path)
        return np.log(table["p_art"] / table["p_law"]).to_numpy()

    assert log_odds("new.csv") == pytest.approx(log_odds(cold / "predictions.csv") / 4, abs=1e-4)
