"""Typed links as questions and answers. A triple is a column of (head, tail, relation)."""

import numpy as np
from scipy import sparse

from gnnrun.data.records import Links
from gnnrun.tasks.predictors.top import CHUNK_CELLS


class Answers:
    """The tails of some triples, grouped by their question: a head and a relation."""

    def __init__(self, triples: np.ndarray, num_nodes: int) -> None:
        self.num_nodes = num_nodes
        self._keys, question = np.unique(self._keys_of(triples), return_inverse=True)
        self.relations, self.heads = np.divmod(self._keys, num_nodes)
        entries = (np.ones(len(question), dtype=bool), (question, triples[1]))
        self.tails = sparse.csr_array(entries, shape=(len(self._keys), num_nodes))
        """[questions, nodes]"""

    def __len__(self) -> int:
        return len(self._keys)

    def to(self, triples: np.ndarray) -> sparse.csr_array:
        """[triples, nodes]: all answers to each triple's question, which must be among these."""
        return self.tails[np.searchsorted(self._keys, self._keys_of(triples))]

    def has(self, triples: np.ndarray) -> np.ndarray:
        """[triples] of bool. Their questions must be among these."""
        return self.tails[np.searchsorted(self._keys, self._keys_of(triples)), triples[1]]

    def _keys_of(self, triples: np.ndarray) -> np.ndarray:
        head, _, relation = triples
        return relation * self.num_nodes + head


class KnownTriples:
    """All of a network's triples. `kinds` has a code for each node, if only some kinds can answer a question."""

    def __init__(self, links: Links, num_nodes: int, kinds: np.ndarray | None) -> None:
        assert links.type is not None
        self.all = np.vstack([links.index, links.type])
        self.num_nodes = num_nodes
        self.num_relations = len(links.type_names)
        self._directed = links.directed
        self._kinds = kinds
        self._answers = Answers(self.both_ways(self.all), num_nodes)

    def both_ways(self, triples: np.ndarray) -> np.ndarray:
        """The triples, and then each turned round. If links are directed, that has the inverse relation."""
        head, tail, relation = triples
        inverse = relation + self.num_relations if self._directed else relation
        return np.concatenate([triples, np.stack([tail, head, inverse])], axis=1)

    def excluded(self, triples: np.ndarray) -> np.ndarray:
        """[triples, nodes]: what is no rival to the triple's tail: every known answer, and nodes of another kind."""
        is_answer = self._answers.to(triples).toarray()
        if self._kinds is None:
            return is_answer
        return is_answer | (self._kinds[triples[1], None] != self._kinds)

    def with_other_tails(self, triples: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Each triple with a random node of its tail's kind, except where that gives a known one."""
        kinds = np.zeros(self.num_nodes, dtype=np.int64) if self._kinds is None else self._kinds
        by_kind = np.argsort(kinds, kind="stable")
        first, last = (np.searchsorted(kinds[by_kind], kinds[triples[1]], side) for side in ("left", "right"))
        changed = np.stack([triples[0], by_kind[rng.integers(first, last)], triples[2]])
        return changed[:, ~self._answers.has(changed)]

    def in_chunks(self, triples: np.ndarray) -> list[np.ndarray]:
        """Few enough at a time to score against every node."""
        count = triples.shape[1]
        return np.array_split(triples, min(count, 1 + count * self.num_nodes // CHUNK_CELLS), axis=1) if count else []
