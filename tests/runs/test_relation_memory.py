"""R-GCN is not refused for the messages that it never makes."""

import numpy as np
import pandas as pd
from helpers import assemble


def test_rare_relations_cost_their_edges_and_not_a_row_for_each_node():
    nodes = np.arange(2000)
    pd.DataFrame({"id": nodes, "x": nodes % 7, "label": nodes % 2}).to_csv("nodes.csv", index=False)
    kinds = [f"kind{node % 200}" for node in nodes]
    pd.DataFrame({"source": nodes, "target": np.roll(nodes, 1), "kind": kinds}).to_csv("edges.csv", index=False)
    need = assemble(
        "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.edge_type=kind model=rgcn"
    ).need
    bytes_of_all_messages = 4 * 2000 * 200 * 16
    assert need.size < bytes_of_all_messages / 4
