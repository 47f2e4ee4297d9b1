"""Losses and scores, whether the outputs belong to nodes, edges or graphs."""
