"""`task=rating`"""

from pathlib import Path

import numpy as np
import pandas as pd
import sample_files
from helpers import assemble, text_table


def test_ratings_beat_biases_and_serve_a_new_user(gnnrun):
    done = gnnrun(f"{sample_files.ratings()} layers=1 epochs=25 task.batch_size=8 probes=stability")
    assert done.metrics["test/rmse"] < 0.6 * done.metrics["biases/rmse"]
    assert "stability/less_data_slope" in done.metrics
    assert (done.run / "response.png").exists()
    Path("new.csv").write_text(
        "user,item,rating\n" + "".join(f"ann,i{item},{1 + 4 * (item % 2)}\n" for item in range(12))
    )
    gnnrun(f"predict {done.run} dataset.path=new.csv --top 4 --out top.csv")
    assert sorted(text_table("top.csv")["item"]) == ["i13", "i15", "i17", "i19"]
    Path("asked.csv").write_text("user,item\nann,i14\nann,i15\n")
    gnnrun(f"predict {done.run} dataset.path=new.csv --pairs asked.csv --out filled.csv")
    assert pd.read_csv("filled.csv")["prediction"].diff()[1] > 1


def test_the_queried_rating_is_never_in_the_input():
    task = assemble(f"{sample_files.ratings()} task.item=i3 task.centre=false").task
    g = task.signals.of_users(np.arange(60), task.data.shown, task.inputs.device).graph
    node = task.signals.node_of_item[task.signals.item_ids.tolist().index("i3")]
    assert g.x.view(60, -1)[:, node].abs().sum() == 0 < g.x.sum()
    assert not set(task.ratings.user[task.fitted_on]) & set(task.ratings.user[task.parts.test])
