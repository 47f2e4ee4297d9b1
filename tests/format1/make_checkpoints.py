"""Writes checkpoints.tar.xz: runs that gnnrun 0.1.0 was stopped in, for the tasks that have weights of their own.

Run it as make.py is run. The archive holds `data/`, the runs in `outputs/`, `expected/NAME/` with the tables of the
same run left to finish, and `index.json`, which gives each run's folder.
"""

import contextlib
import json
import shutil
import tarfile
from pathlib import Path

from make import ARCHIVE, FORMAT, HOME, data, gnnrun, interrupted, sample_files

EPOCHS = 6
STOPPED_AT = 4


def commands():
    network = data("network", sample_files.network)
    series = data("series", lambda: sample_files.series(450))
    return {
        "node_number": network.replace("topic", "age"),
        "edge": data("labelled_edges", sample_files.labelled_edges),
        "link": f"{network} task=link task.decoder=mlp",
        "triples": data("triples", sample_files.triples) + " layers=1",
        "graph": data("collection", sample_files.collection) + " pooling=sag",
        "series": f"{series} graph=learned graph.k=1",
        "forecast": f"{series} task=forecast task.horizon=2",
        "contrast": f"{network} task=contrast task.form=summary",
        "reconstruct": f"{network} task=reconstruct",
        "cluster": f"{network} task=cluster task.method=modularity trainer.optimizer=sgd",
    }


def make():
    assert FORMAT == 1, "Run this with the Python of the release."
    index = {"home": str(HOME), "runs": {}}
    for name, options in commands().items():
        line = f"{options} model=gcn hidden=8 epochs={EPOCHS}"
        (whole,) = gnnrun(line)
        Path("expected", name).mkdir(parents=True)
        for table in ("history.csv", "predictions.csv"):
            shutil.copy(Path(whole, table), Path("expected", name))
        (index["runs"][name],) = interrupted(line, "gcn seed=0", STOPPED_AT)
    Path("index.json").write_text(json.dumps(index, indent=2))
    return index


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    HOME.mkdir()
    with contextlib.chdir(HOME):
        stopped_runs = make()["runs"].values()
        with tarfile.open(ARCHIVE.with_name("checkpoints.tar.xz"), "w:xz", preset=9) as archive:
            for name in ("index.json", "data", "expected", *stopped_runs):
                archive.add(name, filter=anonymous)
    shutil.rmtree(HOME)
