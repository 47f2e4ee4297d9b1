"""The file formats of the public recordings."""

from pathlib import Path

import numpy as np

from gnnrun.datasets.public.homes import CASAS, Ordonez
from gnnrun.datasets.public.recordings import DSADS
from gnnrun.graphs.batching.windows import window_starts


def test_both_casas_label_forms():
    Path("marked").write_text(
        "2008-04-01\t10:00:00\tM1\tON\tCook "
        "begin\n2008-04-01\t10:00:01.5\tAD1\t0.4\n2008-04-01\t10:00:02\tM1\tOFF\tCook "
        "end\n2008-02-01\t10:00:00\tD1\tOPEN\n"
    )
    log = CASAS(path="marked", data_dir="").read()
    assert (log.labels.values.tolist(), log.state.tolist(), log.stretch.tolist()) == (
        [-1, 0, 0, 0],
        [1, 1, 0, -1],
        [0, 1, 1, 1],
    )
    Path("labelled").write_text(
        "2011-06-15 01:03:39.1 Hall Door OPEN Leave\n2011-06-15 01:03:40.28 Bed Bed OFF Sleep\n"
    )
    log = CASAS(path="labelled", data_dir="").read()
    assert (log.sensors, log.labels.classes) == (("Bed/Bed", "Hall/Door"), ("Leave", "Sleep"))


def test_ordonez_intervals_become_events():
    Path("X_Sensors.txt").write_text(
        "Start\tEnd\n---\t---\n2012-01-01 10:00:00\t\t2012-01-01 10:30:00\t\tDoor\tPIR\t\tHall\n"
    )
    Path("X_ADLs.txt").write_text("Start\tEnd\n---\t---\n2012-01-01 09:00:00 \t2012-01-01 10:10:00\t\tLunch\t\n")
    log = Ordonez(path="X_Sensors.txt", data_dir="").read()
    assert (log.sensors, log.state.tolist(), log.labels.values.tolist()) == (("Door/Hall",), [1, -1], [0, -1])


def test_zero_padding_in_dsads_is_in_no_window():
    Path("data/a05/p1").mkdir(parents=True)
    np.savetxt("data/a05/p1/s01.txt", np.vstack([np.ones((100, 45)), np.zeros((25, 45))]), delimiter=",")
    series = DSADS(path="data", data_dir="").read()
    assert window_starts(series.stretch, 50, 25).tolist() == [0, 25, 50]
    assert series.labels.classes[series.labels.values[0]] == "stairs up"
