"""`task=graph` on windows of a recording."""

import numpy as np
import pandas as pd
import pytest
import sample_files
from helpers import text_table


@pytest.mark.parametrize("graph", ["similarity", "learned"])
def test_activities_are_learned_and_a_new_recording_is_aligned_by_name(gnnrun, graph):
    done = gnnrun(f"{sample_files.series()} graph={graph} graph.k=1 epochs=10 task.reference=forest")
    assert min(done.metrics["test/accuracy"], done.metrics["forest/accuracy"]) > 0.8
    assert {"graph.png", "confusion.png"} < {path.name for path in done.run.iterdir()}
    assert set(text_table(done.run / "graph.csv")["target"]) == {"arm", "hip", "leg"}
    table = text_table("series.csv").drop(columns="activity").assign(extra="1.5")
    table[table.columns[::-1]].to_csv("new.csv", index=False)
    gnnrun(f"predict {done.run} dataset.path=new.csv --out new-predictions.csv")
    both = pd.read_csv(done.run / "predictions.csv").merge(pd.read_csv("new-predictions.csv"), on="id")
    assert len(both) > 300
    assert np.allclose(both["p_sit_x"], both["p_sit_y"], atol=1e-5)
    table.drop(columns="hip_y").to_csv("new.csv", index=False)
    assert "some columns of: hip" in gnnrun(f"predict {done.run} dataset.path=new.csv --out other.csv", status=2).err
