"""Dropout for features of any kind, which spares those that a node cannot do without.

A text still says the same with half of its words, and a model that sees all of them learns them by heart. But nothing
stands in for a dropped balance or country.
"""

import torch
from torch import Tensor

from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import NodeFeatures, SparseMatrix

FEWEST_COLUMNS = 128
FULLEST_COLUMN = 0.5
FEWEST_WORDS = 8


class WordDropout(Dropout):
    """Drops only words: the entries of wide features in columns that are mostly zero, of a node that has many such."""

    def forward(self, x: NodeFeatures) -> NodeFeatures:
        """[num_nodes, channels] -> the same"""
        num_nodes, width = x.shape
        if not self.is_active or width < FEWEST_COLUMNS:
            return x
        if isinstance(x, Tensor):
            is_entry = x != 0
            is_word = is_entry & (is_entry.sum(0) <= FULLEST_COLUMN * num_nodes)
            is_word &= is_word.sum(1, keepdim=True) >= FEWEST_WORDS
            return torch.where(is_word, self._drop(x), x)

        row, column = x.pattern.row, x.pattern.column
        is_rare = torch.bincount(column, minlength=width) <= FULLEST_COLUMN * num_nodes
        is_word = is_rare.index_select(0, column)
        has_many = torch.bincount(row, is_word, minlength=num_nodes) >= FEWEST_WORDS
        is_word &= has_many.index_select(0, row)
        return SparseMatrix(x.pattern, torch.where(is_word, self._drop(x.values), x.values))
