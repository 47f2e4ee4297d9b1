"""Links without types, told from pairs that are not linked."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.records import WITHOUT_REPEATS, Parts
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.heads.links import LinkHead, PairHead
from gnnrun.models.sparse import Pattern
from gnnrun.processes.team import Team
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.links.scorer import Embed, HeldOut, Scorer, link_loss
from gnnrun.tasks.objectives.metrics import (
    RANKING_METRICS,
    Metrics,
    average_precision,
    of_ranks,
    prefixed,
    rank_metrics,
)
from gnnrun.tasks.predictors.links.data import LinkData
from gnnrun.tasks.predictors.links.key_set import KeySet
from gnnrun.tasks.sampling import Batch, at_batch, training_batches
from gnnrun.tasks.task import Scoring, scored_parts

HITS_AT = (10, 50, 100)


class PairScorer(Scorer):
    """Training draws `negatives` new pairs for each link at each step. Those that score a part are drawn once."""

    scoring = Scoring(score="roc_auc", shown=("roc_auc", "average_precision"))
    metrics = (*RANKING_METRICS, *rank_metrics(HITS_AT))

    def __init__(self, inputs: Inputs, data: LinkData, parts: Parts, head: LinkHead, negatives: int) -> None:
        self.inputs = inputs
        self.data = data
        self.head = head
        self.negatives_per_link = negatives
        self.positive = {part: data.links.index[:, parts[part]] for part in scored_parts(parts)}
        self.negative = self._negatives_to_score(parts) if parts.holds_out else {}

        self._train = send(self.positive["train"], inputs.device)
        self._train_keys = KeySet(data.candidates.keys(self._train))

    def require_enough_rivals(self, metric: str) -> None:
        """Among fewer than k, every link is a hit at k."""
        if metric.startswith("hits_at_") and self.negative:
            count = self.negative["val"].shape[1]
            if count < int(metric.removeprefix("hits_at_")):
                raise InputError(
                    f"task.metric={metric} is always 1 among validation's {count} unlinked pairs. Use task.metric=mrr."
                )

    def batches(self, generator: torch.Generator) -> Iterable[Batch]:
        return training_batches(self._train.shape[1], self.inputs.sampling, generator)

    def loss(self, embed: Embed, batch: Batch) -> Tensor:
        positive = at_batch(self._train, batch, dim=1)
        negative = self.data.candidates.for_training(positive, self.negatives_per_link, self._train_keys)
        if self.inputs.sampling is None:
            z, negative = embed(negative)
            links = self._training_links
        else:
            z, rows = embed(torch.cat([positive, negative], 1))
            positive, negative = rows.tensor_split([positive.shape[1]], 1)
            links = _pattern(positive, len(z))
        return link_loss(*self._logits(z, links, _pattern(negative, len(z))))

    def scores(self, part: str, z: Tensor, team: Team) -> Metrics:
        positive, negative = self._logits(z, *self._pairs_of(part))
        return {"loss": link_loss(positive, negative).item(), **ranking(positive.cpu().numpy(), negative.cpu().numpy())}

    def validation_scores(self, metric: str, z: Tensor, team: Team) -> Metrics:
        positive, negative = self._logits(z, *self._validation_pairs)
        score = ranking_metric(metric, positive.cpu().numpy(), negative.cpu().numpy())
        return {"loss": link_loss(positive, negative).item(), metric: score}

    def baselines(self) -> Metrics:
        """The number of common neighbours among the training links."""
        matrix = adjacency(self.positive["train"], len(self.data.nodes.network))

        def common_neighbours(pairs: np.ndarray) -> np.ndarray:
            return matrix[pairs[0]].multiply(matrix[pairs[1]]).sum(1)

        scores = ranking(common_neighbours(self.positive["test"]), common_neighbours(self.negative["test"]))
        return prefixed("baseline", scores)

    def held_out(self) -> list[HeldOut]:
        return [
            HeldOut(self._sources_first(pairs[part]), part, label)
            for part in ("val", "test")
            for pairs, label in ((self.positive, 1), (self.negative, 0))
        ]

    @cached_property
    def _training_links(self) -> Pattern:
        """Like validation's pairs, they are kept, and so sorted only once."""
        return self._fixed_pattern(self.positive["train"])

    @cached_property
    def _validation_pairs(self) -> list[Pattern]:
        return self._pairs_of("val")

    def _pairs_of(self, part: str) -> list[Pattern]:
        return [self._fixed_pattern(pairs[part]) for pairs in (self.positive, self.negative)]

    def _fixed_pattern(self, pairs: np.ndarray) -> Pattern:
        """No loss or metric depends on the order of the pairs, and in that of their sources they score fastest."""
        by_source = pairs[:, np.argsort(pairs[0], kind="stable")]
        return _pattern(send(by_source, self.inputs.device), len(self.data.nodes.network))

    def _logits(self, z: Tensor, links: Pattern, others: Pattern) -> list[Tensor]:
        assert isinstance(self.head, PairHead)
        return [logits.float() for logits in self.head.decoder.among(z, links, others)]

    def _negatives_to_score(self, parts: Parts) -> dict[str, np.ndarray]:
        rng = np.random.default_rng(self.inputs.split.seed)
        val, test = self.data.candidates.held_out(self.positive["val"], self.positive["test"], rng)
        negative = {"train": val, "val": val, "test": test}
        if parts.without_repeats is not None:  # As many as links, since average precision depends on the ratio.
            negative[WITHOUT_REPEATS] = test[:, rng.permutation(test.shape[1])[: len(parts.without_repeats)]]
        return negative

    def _sources_first(self, pairs: np.ndarray) -> np.ndarray:
        """An undirected link between two sets of nodes is shown as the file has it: the user, then the item."""
        kinds = self.data.nodes.network.kinds
        if kinds is None or self.data.links.directed:
            return pairs
        return np.where(kinds.codes[pairs[0]] > kinds.codes[pairs[1]], pairs[::-1], pairs)


def _pattern(pairs: Tensor, num_nodes: int) -> Pattern:
    source, target = pairs
    return Pattern(source, target, (num_nodes, num_nodes))


def ranking(positive: np.ndarray, negative: np.ndarray) -> Metrics:
    return {metric: ranking_metric(metric, positive, negative) for metric in PairScorer.metrics}


def ranking_metric(metric: str, positive: np.ndarray, negative: np.ndarray) -> float:
    """From the scores of links and of other pairs. Each link is ranked against all of those."""
    if metric == "average_precision":
        scores = np.append(positive, negative)
        return average_precision(np.arange(len(scores)) < len(positive), scores)

    positive = np.sort(positive)  # Searching for them in order is several times as fast.
    negative = np.sort(negative)
    num_beaten = (np.searchsorted(negative, positive, "left") + np.searchsorted(negative, positive, "right")) / 2
    if metric == "roc_auc":
        return float(num_beaten.mean() / len(negative))
    return of_ranks(1 + len(negative) - num_beaten, HITS_AT)[metric]
