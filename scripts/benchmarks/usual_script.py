"""The scripts that people write with PyG, for scripts/benchmark to time. Prints the seconds of each epoch."""

import argparse
import time
from itertools import pairwise

import torch
import torch.nn.functional as F
from torch import nn
from torch_geometric import datasets
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GCNConv, GINConv, global_mean_pool
from torch_geometric.transforms import NormalizeFeatures


def gcn(data, layers, hidden):
    """As in PyG's own example."""
    widths = [data.num_features, *[hidden] * (layers - 1), int(data.y.max()) + 1]
    convs = nn.ModuleList(GCNConv(a, b) for a, b in pairwise(widths))
    optimizer = torch.optim.Adam(convs.parameters(), lr=0.01, weight_decay=5e-4)

    def forward(training):
        x = data.x
        for conv in convs[:-1]:
            x = conv(F.dropout(x, 0.5, training), data.edge_index).relu()
        return convs[-1](F.dropout(x, 0.5, training), data.edge_index)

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
    parser.add_argument("data", choices=["cora", "nci1"])
    parser.add_argument("path")
    parser.add_argument("--layers", type=int, nargs="+", default=[2])
    parser.add_argument("--hidden", type=int, default=16)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--clock", choices=["perf_counter", "process_time"], default="perf_counter")
    given = parser.parse_args()
    clock = getattr(time, given.clock)
    if given.data == "nci1":
        data, make_epoch = datasets.TUDataset(given.path, "NCI1"), gin
    else:
        data, make_epoch = datasets.Planetoid(given.path, "Cora", transform=NormalizeFeatures())[0], gcn
    for layers in given.layers:
        torch.manual_seed(0)
        epoch = make_epoch(data, layers, given.hidden)
        for _ in range(given.epochs):
            started = clock()
            epoch()
            print(clock() - started)
