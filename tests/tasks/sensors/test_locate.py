"""`task=locate`"""

import numpy as np
import pandas as pd
import pytest
import sample_files


def test_scans_are_placed_on_map_coordinates(gnnrun):
    done = gnnrun(f"{sample_files.scans()} epochs=25 task.batch_size=32 task.reference=knn")
    tested = pd.read_csv(done.run / "predictions.csv").query("split == 'test'")
    error = np.hypot(tested["label_x"] - tested["prediction_x"], tested["label_y"] - tested["prediction_y"]).mean()
    assert done.metrics["test/position_error"] == pytest.approx(error)
    assert error < 0.3 * done.metrics["baseline/position_error"]
    assert done.metrics["test/floor_accuracy"] > 0.8
    assert done.metrics["knn/position_error"] < 10
