"""A preprocessor is fitted on the training part alone."""

import numpy as np
import pytest
import sample_files
from helpers import assemble, fitted, same, text_table

BUILDERS = ["proximity", "similarity", "learned", "spatiotemporal", "none", "body 'graph.pairs=[[arm,hip],[hip,leg]]'"]


def scramble(name, rows, columns):
    table = text_table(name)
    for column in columns:
        values = table[column][rows]
        table.loc[rows, column] = (
            values.to_numpy()[::-1]
            if values.str.isalpha().all()
            else (values.astype(float) - 7).astype(str).replace("93.0", "100")
        )
    table.to_csv(name, index=False)


@pytest.mark.parametrize(
    ("files", "graph", "name", "columns"),
    [
        *((sample_files.series, graph, "series.csv", ["arm_x", "leg_y"]) for graph in BUILDERS),
        (sample_files.meter, None, "meter.csv", ["mains", "kettle"]),
        (sample_files.events, "behaviour", "events.csv", ["sensor", "value"]),
        (sample_files.events, "event_chain", "events.csv", ["sensor", "value"]),
        (sample_files.scans, "proximity", "scans.csv", [f"ap{index}" for index in range(12)]),
    ],
)
def test_changing_test_data_changes_nothing_fitted(files, graph, name, columns):
    line = files() + (f" graph={graph}" if graph else "")
    before = assemble(line).task
    tested = before.parts.test
    if files is sample_files.scans:
        rows = before.data.ids[tested].astype(int) - 1
    else:
        rows = np.arange(before.data.windows.starts[tested[0]], len(before.inputs.record))
    scramble(name, rows, columns)
    after = assemble(line).task
    assert same(fitted(before), fitted(after))
    assert not np.array_equal(before.data.plain_features(tested), after.data.plain_features(tested))


def test_changing_test_ratings_changes_nothing_fitted():
    line = sample_files.ratings()
    before = assemble(line).task
    ratings = before.ratings
    table = text_table("ratings.csv")
    tested = ratings.users[ratings.user[before.parts.test]] + ratings.items[ratings.item[before.parts.test]]
    table.assign(rating=table["rating"].mask((table["user"] + table["item"]).isin(tested), "9")).to_csv(
        "ratings.csv", index=False
    )
    assert same(fitted(before), fitted(assemble(line).task))
