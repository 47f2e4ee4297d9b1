"""Pairs of nodes that are no links of a history: those that a user lists, and those that may come next."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.arrays import ranges
from gnnrun.data.history import History
from gnnrun.datasets.own.edges.pairs import read_timed_pairs
from gnnrun.graphs.batching.order import in_batches
from gnnrun.graphs.history.columns import NOTHING
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.past import Past
from gnnrun.models.model import Model
from gnnrun.tables.table import TableSource
from gnnrun.tasks.predictors.in_time.predictor import HistoryPredictor
from gnnrun.tasks.predictors.network import require_links

FEWEST_CANDIDATES = 200
LATEST_PARTNERS = 100
RECENT_SHARE = 0.2
"""Of the links, to find the targets that are busiest now."""
PAIRS_AT_A_TIME = 20_000


class Proposals(NamedTuple):
    examples: Examples
    rank: np.ndarray
    output: Tensor


class Asking(NamedTuple):
    """For whom proposals are made, and as of when."""

    sources: np.ndarray
    now: float


def kinds_of(history: History) -> np.ndarray:
    """[nodes]: a code that a link's target shares with the nodes that could have been in its place."""
    network = history.network
    if network.node_type is not None:
        return network.node_type
    return np.zeros(len(network), dtype=np.int64) if network.kinds is None else network.kinds.codes


def examples_about(history: History, pairs: np.ndarray, time: np.ndarray) -> Examples:
    """`pairs` may have a third row of types. Any link of a pair's type then stands in for its own features."""
    own = np.full(pairs.shape[1], NOTHING)
    links = require_links(history.network)
    if len(pairs) == 3 and links.type is not None:
        own = np.unique(links.type, return_index=True)[1][pairs[2]]
    return Examples(ends=pairs[:2], time=time, now=time, own=own)


def listed_pairs(predictor: HistoryPredictor, past: Past, source: TableSource) -> Examples:
    """As of the times in the table, or else of just after the history's end."""
    pairs, time = read_timed_pairs(source, past.history)
    if time is None:
        time = np.full(pairs.shape[1], predictor.next_moment(past))
    return examples_about(past.history, pairs, time)


def best_next(
    predictor: HistoryPredictor,
    model: Model,
    past: Past,
    count: int,
    merit: Callable[[Tensor], Tensor],
    may_repeat: bool,
    asking: Asking,
) -> Proposals:
    """The `count` targets with most `merit` for each source of `asking` and each type of link that it has had.

    Scoring all pairs would take their square, so the candidates are the targets that are busiest now and, if links
    `may_repeat`, the source's latest partners.
    """
    history = past.history
    shortlist = _Shortlist(past, max(FEWEST_CANDIDATES, 2 * count), may_repeat, asking)
    if not shortlist.num_questions:
        nothing = np.empty(0, dtype=np.int64)
        no_examples = examples_about(history, nothing.reshape(2, 0), nothing)
        return Proposals(no_examples, nothing, torch.empty(0, predictor.num_outputs))
    z = torch.zeros(len(history.network), predictor.width, device=predictor.device)
    z[shortlist.nodes] = predictor.embed_nodes(model.encoder, past, shortlist.nodes, asking.now)
    found = []
    for questions in in_batches(np.arange(shortlist.num_questions), 1 + PAIRS_AT_A_TIME // shortlist.length):
        question, pairs = shortlist.pairs_for(questions)
        examples = examples_about(history, pairs, np.full(len(question), asking.now))
        output = model.head(z, predictor.ask(past, examples, examples.ends)).float().cpu()
        best_first = np.lexsort([-merit(output).numpy(), question])
        rank = 1 + ranges(0, np.unique(question, return_counts=True)[1])
        kept = best_first[rank <= count]
        found.append((pairs[:, kept], rank[rank <= count], output[kept]))
    all_pairs, ranks, outputs = zip(*found, strict=True)
    pairs = np.hstack(all_pairs)
    examples = examples_about(history, pairs, np.full(pairs.shape[1], asking.now))
    return Proposals(examples, np.concatenate(ranks), torch.cat(outputs))


class _Shortlist:
    """A question is a source with a type of link that it has had."""

    def __init__(self, past: Past, length: int, may_repeat: bool, asking: Asking) -> None:
        links = require_links(past.history.network)
        self.length = length
        self._past = past
        self._now = asking.now
        self._may_repeat = may_repeat
        self._has_types = links.type is not None
        source, target = links.index
        link_type = np.zeros_like(source) if links.type is None else links.type
        rows = pd.DataFrame({"source": source, "target": target, "type": link_type})
        assert past.history.link_time is not None
        rows = rows[past.history.link_time < asking.now]
        rows["recent"] = np.arange(len(rows)) >= (1 - RECENT_SHARE) * len(rows)
        if not links.directed:
            rows = pd.concat([rows, rows.assign(source=target, target=source)]).sort_index(kind="stable")
        kinds = kinds_of(past.history)
        rows["kind"] = kinds[rows["source"]]  # Each kind of source has the targets that its kind has had.

        asked = rows[rows["source"].isin(asking.sources)]
        self._questions = asked[["source", "type", "kind"]].drop_duplicates().sort_values(["source", "type"])
        self._questions["question"] = np.arange(len(self._questions))
        self.num_questions = len(self._questions)
        activity = rows.groupby(["type", "kind", "target"])["recent"].agg(["sum", "size"]).reset_index()
        busiest_first = activity.sort_values(["sum", "size"], ascending=False, kind="stable")
        self._busiest = busiest_first.groupby(["type", "kind"]).head(length)[["type", "kind", "target"]]
        latest = rows.drop_duplicates(["source", "type", "target"], keep="last")
        latest = latest.groupby(["source", "type"]).tail(LATEST_PARTNERS)
        self._partners = latest.merge(self._questions, on=["source", "type", "kind"]).sort_values("question")
        self.nodes = np.unique(np.concatenate([asked["source"], self._busiest["target"], self._partners["target"]]))
        """All that are in some pair."""

    def pairs_for(self, questions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For some questions in a row: whose each candidate is, and its source, target and any type."""
        columns = ["question", "source", "target", "type"]
        candidates = self._questions.iloc[questions].merge(self._busiest, on=["type", "kind"])[columns]
        if self._may_repeat:
            first, last = self._partners["question"].searchsorted([questions[0], questions[-1] + 1])
            candidates = pd.concat([candidates, self._partners.iloc[first:last][columns]]).drop_duplicates()
        question, source, target, link_type = candidates.sort_values(["question", "target"]).to_numpy().T
        pairs = np.stack([source, target, link_type] if self._has_types else [source, target])
        is_possible = source != target
        if not self._may_repeat:
            timeline = self._past.timeline
            is_possible &= timeline.pair_before(pairs[:2], timeline.ticks(np.full(len(source), self._now))).count == 0
        return question[is_possible], pairs[:, is_possible]
