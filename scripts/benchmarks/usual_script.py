"""The scripts that people write with PyG, for scripts/benchmark to time. Prints the seconds that an epoch takes."""

import argparse
import statistics
import time
from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
import torch_geometric.nn
from torch import nn
from torch_geometric import datasets
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, GINConv, global_mean_pool
from torch_geometric.transforms import NormalizeFeatures
from torch_geometric.utils import to_torch_csr_tensor


def drop(x, training):
    if x.layout is torch.strided:
        return F.dropout(x, 0.5, training)
    return torch.sparse_csr_tensor(x.crow_indices(), x.col_indices(), F.dropout(x.values(), 0.5, training), x.shape)


def gcn(data, layers, hidden, tuned, conv=None):
    """As in PyG's own example or, if `tuned`, with a cached CSR adjacency and sparse features.

    `conv` names another layer, in place of GCNConv.
    """
    widths = [data.num_features, *[hidden] * (layers - 1), int(data.y.max()) + 1]
    make_conv = partial(GCNConv, cached=tuned) if conv is None else getattr(torch_geometric.nn, conv)
    convs = nn.ModuleList(make_conv(a, b) for a, b in pairwise(widths))
    optimizer = torch.optim.Adam(convs.parameters(), lr=0.01, weight_decay=5e-4)
    features, edges = data.x, data.edge_index
    if tuned:
        features, edges = features.to_sparse_csr(), to_torch_csr_tensor(edges.flip(0), size=(data.num_nodes,) * 2)

    def forward(training):
        x = features
        for conv in convs[:-1]:
            x = conv(drop(x, training), edges).relu()
        return convs[-1](drop(x, training), edges)

    def epoch():
        optimizer.zero_grad()
        F.cross_entropy(forward(True)[data.train_mask], data.y[data.train_mask]).backward()
        optimizer.step()
        with torch.no_grad():
            return (forward(False).argmax(1) == data.y)[data.val_mask].float().mean().item()

    return epoch


def gin(graphs, layers, hidden):
    """The model of experiment=nci1_gin, with 81% of the graphs to train on and 9% to validate."""

    def mlp():
        return nn.Sequential(nn.Linear(hidden, hidden), nn.ReLU(), nn.Linear(hidden, hidden))

    entry, head = nn.Linear(graphs.num_features, hidden), nn.Sequential(mlp()[:2], nn.Linear(hidden, 2))
    convs = nn.ModuleList(GINConv(mlp()) for _ in range(layers))
    norms, last = nn.ModuleList(nn.BatchNorm1d(hidden) for _ in range(layers)), nn.Linear(hidden, hidden)
    model = nn.ModuleList([entry, convs, norms, last, head])
    optimizer, graphs = torch.optim.Adam(model.parameters(), lr=0.003), graphs.shuffle()
    train, val = DataLoader(graphs[:0.81], 64, shuffle=True), DataLoader(graphs[0.81:0.9], 64)

    def forward(batch):
        x = entry(batch.x).relu()
        for conv, norm in zip(convs, norms, strict=True):
            x = x + norm(conv(x, batch.edge_index)).relu()
        return head(last(global_mean_pool(x, batch.batch)))

    def epoch():
        model.train()
        for batch in train:
            optimizer.zero_grad()
            F.cross_entropy(forward(batch), batch.y).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            return sum((forward(batch).argmax(1) == batch.y).sum().item() for batch in val)

    return epoch


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=["cora", "nci1", "tensors"])
    parser.add_argument("path")
    parser.add_argument("--layers", type=int, nargs="+", default=[2])
    parser.add_argument("--tuned", action="store_true")
    parser.add_argument("--conv", help="a layer of PyG that takes two widths")
    for name, default in (("hidden", 16), ("epochs", 200), ("seeds", 1), ("threads", torch.get_num_threads())):
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    if given.data == "nci1":
        data = datasets.TUDataset(given.path, "NCI1")
    elif given.data == "cora":
        data = datasets.Planetoid(given.path, "Cora", transform=NormalizeFeatures())[0]
    else:
        data = Data(**torch.load(given.path))
    for layers in given.layers:
        times = []
        for seed in range(given.seeds):
            torch.manual_seed(seed)
            epoch = (
                gin(data, layers, given.hidden)
                if given.data == "nci1"
                else gcn(data, layers, given.hidden, given.tuned, given.conv)
            )
            for _ in range(given.epochs):
                started = time.perf_counter()
                epoch()
                times.append(time.perf_counter() - started)
        print(statistics.median(times))
