"""Predicting which links exist."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from scipy import sparse
from torch import Tensor

from gnnrun.data.records import PARTS, WITHOUT_REPEATS, Network
from gnnrun.datasets.own.edges.pairs import read_pairs
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.decoders import DecoderName, make_decoder
from gnnrun.options import Count
from gnnrun.tasks.items import HELD_OUT_SKETCH, SEEN_SKETCH, find_pair
from gnnrun.tasks.links.candidates import AnyPair, CandidateName, Matching
from gnnrun.tasks.links.pairs import pair_keys, require_links, split_links, training_links
from gnnrun.tasks.network_task import NetworkTask
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.task import Inputs, Metrics, Outcome, Predictions, Query, Subject, Validation

CHUNK_CELLS = 4_000_000


class LinkTask(NetworkTask):
    """Messages pass over the training links alone, in validation and in testing too. Links with types are triples,
    and are handed to `TripleTask`."""

    samples_neighbours = True

    def __new__(cls, inputs: Inputs | None = None, **options: Any) -> "LinkTask":
        from gnnrun.tasks.links.triple import TripleTask  # It is a subclass, so it cannot be imported above.

        record = inputs and inputs.record
        typed = isinstance(record, Network) and record.links is not None and record.links.type is not None
        return super().__new__(TripleTask if typed else cls)

    def __init__(
        self,
        inputs: Inputs,
        *,
        decoder: DecoderName = "auto",
        negatives: Count = 1,
        candidates: CandidateName = "matching",
    ) -> None:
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
        self.candidates = (
            Matching(links, self.network) if candidates == "matching" else AnyPair(links, len(self.network))
        )
        if self.candidates.kinds is not None:
            self.notes.append("Only pairs whose kinds of node some link joins are scored and proposed.")
        self.graph = self.graphs.build(links=self.visible).to(inputs.device)
        self.notes += self.graphs.notes()
        self.out_channels, self.uses_width = inputs.width, True
        self.prepare(decoder)

    def prepare(self, decoder: DecoderName) -> None:
        if decoder in ("distmult", "complex"):
            raise InputError(
                f"task.decoder={decoder} needs edge types. Leave it out, or name the column with dataset.edge_type."
            )
        if decoder == "roles" and not self.links.directed:
            raise InputError("task.decoder=roles is for directed links. Leave it out, or add dataset.directed=true.")
        self.decoder = make_decoder(decoder, self.out_channels, self.links.directed)
        self.score, self.shown = "roc_auc", ("roc_auc", "average_precision")
        if self.inputs.split is None:
            return
        self.positive = {part: self.links.index[:, self.parts[part]] for part in self.with_fresh_items(PARTS)}
        rng = np.random.default_rng(self.inputs.split.seed)
        val, test = self.candidates.held_out(self.positive["val"], self.positive["test"], rng)
        self.negative = {"train": val, "val": val, "test": test}
        if WITHOUT_REPEATS in self.positive:  # As many as links, since average precision depends on the ratio.
            self.negative[WITHOUT_REPEATS] = test[:, rng.permutation(test.shape[1])[: len(self.parts[WITHOUT_REPEATS])]]
        self.trained = self.tensor(self.positive["train"])
        self.known = self.candidates.keys(self.trained).unique()

    def tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.ascontiguousarray(values)).to(self.inputs.device)

    def logits(self, rows: Tensor, pairs: Tensor) -> Tensor:
        return self.decoder(rows.index_select(0, pairs[0]), rows.index_select(0, pairs[1]))

    def batches(self) -> Iterable[Any]:
        return self.batches_of(len(self.parts.train))

    def loss(self, encoder: Encoder, batch: Any) -> Tensor:
        """Negatives are drawn first, so that any sampling of neighbours covers them too."""
        count = (positive := self.trained[:, batch]).shape[1]
        pairs = torch.cat([positive, self.candidates.for_training(positive, self.negatives, self.known)], 1)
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
        found: Metrics = {}
        for part in self.with_fresh_items(parts):
            found |= self.scores(part, rows)
        return {key: value for key, value in found.items() if not key.endswith("/loss")}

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
            self.table(rows, self._sources_first(pairs[part]), split=part, label=label)
            for part in ("val", "test")
            for pairs, label in ((self.positive, 1), (self.negative, 0))
        ]
        return Predictions(pd.concat(tables), self.network.ids, rows)

    def _sources_first(self, pairs: np.ndarray) -> np.ndarray:
        """An undirected link between two sets of nodes is shown as the file has it: the user, then the item."""
        kinds = self.network.kinds
        if kinds is None or self.links.directed:
            return pairs
        return np.where(kinds.codes[pairs[0]] > kinds.codes[pairs[1]], pairs[::-1], pairs)

    def answer(self, encoder: Encoder, query: Query) -> pd.DataFrame:
        """With every known link in the graph, the held-out ones too."""
        rows = encoder(self.graphs.build().to(self.inputs.device)).output
        if query.top:
            return self.best_links(rows, query.top)
        return self.table(rows, read_pairs(str(query.pairs), self.network, self.links.type_names))

    def table(self, rows: Tensor, pairs: np.ndarray, **columns: Any) -> pd.DataFrame:
        logits = torch.cat([self.logits(rows, chunk) for chunk in self.tensor(pairs).split(65_536, 1)])
        chance = logits.float().sigmoid().cpu().numpy()
        possible = self.candidates.possible(pairs[0], pairs[1])
        # Training hardly met such a pair, so the decoder's answer would mean nothing. Held-out pairs stay as scored.
        if possible is not None and "split" not in columns:
            chance = chance * possible
        return pd.DataFrame(self.end_columns(pairs) | columns | {"prediction": (chance > 0.5) * 1, "score": chance})

    def best_links(self, rows: Tensor, count: int) -> pd.DataFrame:
        nodes, taken = np.arange(len(self.network)), self.candidates.taken()
        found = []
        for sources in np.array_split(nodes, min(len(nodes), 1 + len(nodes) ** 2 // CHUNK_CELLS)):
            scores = self.decoder.against_all(rows[sources], rows)
            possible = self.candidates.possible(sources[:, None], nodes)
            if possible is not None:
                scores = scores.masked_fill(self.tensor(~possible), -torch.inf)
            row, target, rank = best_of(scores, taken[sources], count)
            found.append(np.stack([sources[row], target, rank]))
        best = np.concatenate(found, axis=1)
        return self.table(rows, best[:2], rank=best[2]).drop(columns="prediction")

    def subject(self, item: str, encoder: Encoder) -> Subject:
        return self.around(
            find_pair(self.network.ids, item), encoder, lambda rows: self.decoder(rows[:1], rows[1:]), link_outcome
        )

    def seen(self) -> dict[str, np.ndarray]:
        return self.hashes.of_edges(self.links.index[:, self.visible], SEEN_SKETCH)

    def held_out(self) -> dict[str, np.ndarray]:
        index, nodes = self.links.index, len(self.network)
        unseen = index[:, np.concatenate([self.parts.val, self.parts.test])]
        is_new = ~np.isin(pair_keys(unseen, nodes), pair_keys(index[:, self.visible], nodes))
        return self.hashes.of_edges(unseen[:, is_new], HELD_OUT_SKETCH)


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
