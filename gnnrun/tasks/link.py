"""Predicting which links exist."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.data import cells
from gnnrun.data.edge_table import EdgeOptions, locate
from gnnrun.data.records import PARTS, Network
from gnnrun.errors import InputError
from gnnrun.graphs.structural import adjacency
from gnnrun.models.decoders import DecoderName, make_decoder
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count
from gnnrun.tasks import metrics
from gnnrun.tasks.items import find_pair
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.pairs import (
    held_out_negatives,
    pair_keys,
    random_negatives,
    require_links,
    split_links,
    training_links,
)
from gnnrun.tasks.task import Inputs, Metrics, Outcome, Predictions, Query, Subject, Validation

CHUNK_CELLS = 4_000_000


class LinkTask(NetworkTask):
    """Messages pass over the training links alone, in validation and in testing too. Links with types are triples,
    and are handed to `TripleTask`."""

    samples_neighbours = True

    def __new__(cls, inputs: Inputs | None = None, **options: Any) -> "LinkTask":
        from gnnrun.tasks.triple import TripleTask  # It is a subclass, so it cannot be imported above.

        record = inputs and inputs.record
        typed = isinstance(record, Network) and record.links is not None and record.links.type is not None
        return super().__new__(TripleTask if typed else cls)

    def __init__(self, inputs: Inputs, *, decoder: DecoderName = "auto", negatives: Count = 1) -> None:
        super().__init__(inputs)
        require_links(self.network, inputs.split)
        self.visible = None
        if inputs.split is not None:
            self.parts = split_links(self.network, inputs.split)
            self.visible = training_links(require_links(self.network, None), self.parts)
            self.fit_features(np.arange(len(self.network)), links=self.visible)
        links = self.graphs.given_links()
        assert links is not None
        self.links, self.negatives = links, negatives
        self.graph = self.graphs.build(links=self.visible).to(inputs.device)
        self.notes += self.graphs.notes()
        self.out_channels, self.uses_width = inputs.width, True
        self.prepare(decoder)

    def prepare(self, decoder: DecoderName) -> None:
        if decoder == "distmult":
            raise InputError(
                "task.decoder=distmult needs edge types. Use dot, or name the column with dataset.edge_type."
            )
        self.decoder = make_decoder(decoder, self.out_channels, self.links.directed)
        self.score, self.shown = "roc_auc", ("roc_auc", "average_precision")
        if self.inputs.split is None:
            return
        nodes, sizes = len(self.network), (len(self.parts.val), len(self.parts.test))
        val, test = held_out_negatives(self.links, nodes, sizes, np.random.default_rng(self.inputs.split.seed))
        self.positive = {part: self.links.index[:, self.parts[part]] for part in PARTS}
        self.negative = {"train": val, "val": val, "test": test}
        self.trained = self.tensor(self.positive["train"])
        self.known = self.tensor(np.unique(pair_keys(self.positive["train"], nodes)))

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.inputs.device)

    def logits(self, rows: Tensor, pairs: Tensor) -> Tensor:
        return self.decoder(rows.index_select(0, pairs[0]), rows.index_select(0, pairs[1]))

    def batches(self) -> Iterable[Any]:
        return self.batches_of(len(self.parts.train))

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        """Negatives are drawn first, so that any sampling of neighbours covers them too."""
        count = (positive := self.trained[:, batch]).shape[1]
        pairs = torch.cat([positive, random_negatives(self.negatives * count, len(self.network), self.known)], 1)
        logits = self.decoder(*self.rows_at(encoder, self.graph, pairs.flatten()).chunk(2))
        return link_loss(logits[:count], logits[count:])

    def validate(self, encoder: Encoder) -> Validation:
        output, layers = encoder(self.graph)
        found = self.scores("val", output)
        return Validation({key: found[key] for key in ("val/loss", f"val/{self.score}")}, layers[-1], self.graph)

    def scores(self, part: str, rows: Tensor) -> Metrics:
        positive, negative = (
            self.logits(rows, self.tensor(pairs[part])).float() for pairs in (self.positive, self.negative)
        )
        return {f"{part}/loss": link_loss(positive, negative).item()} | ranking(
            part, positive.cpu().numpy(), negative.cpu().numpy()
        )

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        rows = encoder(self.graph).output
        return {
            key: value for part in parts for key, value in self.scores(part, rows).items() if not key.endswith("/loss")
        }

    def baselines(self) -> Metrics:
        """The number of common neighbours among the training links."""
        matrix = adjacency(self.positive["train"], len(self.network))
        positive, negative = (
            matrix[pairs[0]].multiply(matrix[pairs[1]]).sum(1)
            for pairs in (self.positive["test"], self.negative["test"])
        )
        return ranking("baseline", positive, negative)

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out pairs or, on new data, each node's best new links."""
        rows = encoder(self.graph).output
        if self.inputs.split is None:
            return Predictions(self.best_links(rows, 10), self.network.ids, rows)
        tables = [
            self.table(rows, pairs[part], split=part, label=label)
            for part in ("val", "test")
            for pairs, label in ((self.positive, 1), (self.negative, 0))
        ]
        return Predictions(pd.concat(tables), self.network.ids, rows)

    def answer(self, encoder: Encoder, query: Query) -> pd.DataFrame:
        """With every known link in the graph, the held-out ones too."""
        rows = encoder(self.graphs.build().to(self.inputs.device)).output
        return self.best_links(rows, query.top) if query.top else self.table(rows, self.read_pairs(str(query.pairs)))

    def table(self, rows: Tensor, pairs: np.ndarray, **columns: Any) -> pd.DataFrame:
        chance = (
            torch.cat([self.logits(rows, chunk) for chunk in self.tensor(pairs).split(65_536, 1)])
            .float()
            .sigmoid()
            .cpu()
            .numpy()
        )
        source, target = self.network.ids[pairs[:2]]
        return pd.DataFrame(
            {"id": source + "," + target, "source": source, "target": target}
            | columns
            | {"prediction": (chance > 0.5) * 1, "score": chance}
        )

    def read_pairs(self, path: str, typed: bool = False) -> np.ndarray:
        options, known = EdgeOptions(edges=path), pd.Series(self.network.ids, dtype="str")
        table = options.edge_table(known)
        relation = (table.find("relation", "type") or table.columns[1]) if typed else None
        index = [locate(table, column, table[column], known, "the nodes") for column in options.ends(table, relation)]
        if relation is not None:
            index.append(cells.positions_of(table[relation], pd.Series(self.links.type_names, dtype="str")))
            table.refuse(index[-1] < 0, relation, "is not a relation of the training data.")
        return np.stack(index)

    def best_links(self, rows: Tensor, count: int) -> pd.DataFrame:
        nodes = len(self.network)
        linked = adjacency(self.links.index, nodes) + sparse.eye_array(nodes, format="csr")
        found = []
        for sources in np.array_split(np.arange(nodes), min(nodes, 1 + nodes * nodes // CHUNK_CELLS)):
            row, target, rank = best_of(self.decoder.against_all(rows[sources], rows), linked[sources], count)
            found.append(np.stack([sources[row], target, rank]))
        best = np.concatenate(found, axis=1)
        return self.table(rows, best[:2], rank=best[2]).drop(columns="prediction")

    def subject(self, item: str, encoder: Encoder) -> Subject:
        return self.around(
            find_pair(self.network.ids, item), encoder, lambda rows: self.decoder(rows[:1], rows[1:]), link_outcome
        )

    def seen(self) -> dict[str, np.ndarray]:
        return {"edges": self.link_hashes(slice(None) if self.visible is None else self.visible)}

    def held_out(self) -> dict[str, np.ndarray]:
        unseen = self.link_hashes(np.concatenate([self.parts.val, self.parts.test]))
        return {"edges": np.setdiff1d(unseen, self.seen()["edges"])}


def link_loss(positive: Tensor, negative: Tensor) -> Tensor:
    return (F.softplus(-positive).mean() + F.softplus(negative).sum() / max(1, len(negative))) / 2


def link_outcome(logit: Tensor) -> Outcome:
    sign = 1 if logit.item() > 0 else -1
    return Outcome(
        "a link" if sign > 0 else "no link",
        lambda out: ((out - logit).square() / logit.square().clamp(min=1)).sum(),
        lambda out: (sign * out).sigmoid().item(),
    )


def ranking(prefix: str, positive: np.ndarray, negative: np.ndarray) -> Metrics:
    """Each link is ranked against all of the part's negatives."""
    truth = np.arange(len(positive) + len(negative)) < len(positive)
    score = np.append(positive, negative)
    negative = np.sort(negative)
    ranks = (
        1
        + len(negative)
        - (np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")) / 2
    )
    areas = {f"{prefix}/{name}": getattr(metrics, name)(truth, score) for name in ("roc_auc", "average_precision")}
    return areas | metrics.of_ranks(prefix, ranks, (10, 50))


def best_of(scores: Tensor, excluded: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Row, column and rank of each row's highest scores."""
    scores = scores.float().cpu()
    scores[tuple(torch.from_numpy(index.astype(np.int64)) for index in excluded.nonzero())] = -torch.inf
    values, columns = scores.topk(min(count, scores.shape[1]))
    row, rank = values.isfinite().numpy().nonzero()
    return row, columns.numpy()[row, rank], rank + 1
