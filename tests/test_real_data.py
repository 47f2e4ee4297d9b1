import os
import subprocess
import sys
from statistics import mean

import pytest
from helpers import result_of

pytestmark = pytest.mark.usefixtures("real_data")


@pytest.mark.parametrize(
    ("line", "facts"),
    [
        ("cora", ["2,708", "10,556", "140 train, 500 val, 1,000 test"]),
        ("citeseer", ["3,327", "15 unlabelled"]),
        ("texas dataset.directed=true", ["183", "325 directed"]),
        ("cornell", ["183"]),
        ("wisconsin", ["251"]),
        ("minesweeper split.fold=all", ["78,804", "10 runs"]),
        ("tolokers", ["1,038,000"]),
        ("amazon_photo", ["238,162"]),
        ("mutag", ["188 graphs", "7,442"]),
        ("proteins", ["1,113 graphs", "162,088"]),
        ("imdb_binary", ["1,000 graphs", "193,062"]),
        ("nci1", ["4,110 graphs", "265,506"]),
        ("esol", ["1,128 graphs", "14,991", "30,856"]),
        ("shapes", ["400 graphs"]),
        ("aifb", ["8,285", "58,086", "90 of edges"]),
        ("imdb", ["11,616", "400 train, 400 val, 3,478 test"]),
        ("umls", ["5,216 train, 652 val, 661 test"]),
        ("movielens", ["100,000 ratings", "20,000 test"]),
        ("dsads", ["2,000 rows of zero padding"]),
        ("casas split.test_from=2011-07-06", ["61,578 events", "3,862 test"]),
        ("casas dataset.home=adlnormal", ["6,425 events of 25 sensors"]),
        ("ordonez dataset.home=A", ["818 events of 12 sensors", "3 activity rows"]),
        ("uji", ["19,937 scans", "1,111 test"]),
        ("refit", ["1,122 rows of outage"]),
        ("los_loop", ["207 sensors", "1,313 undirected", "381 test"]),
    ],
)
def test_each_data_set_has_its_published_size(gnnrun, line, facts):
    shown = gnnrun(f"check dataset={line}").out
    assert [fact for fact in facts if fact not in shown] == []


def test_aifb_is_numbered_alike_in_every_process(real_data):
    script = (
        f"from gnnrun.datasets.public.knowledge_graphs import AIFB; "
        f"print(AIFB(data_dir={str(real_data)!r}).read().fingerprint)"
    )
    prints = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(prints) == 1


def test_cora_as_its_original_text_files(gnnrun, real_data):
    files = f"dataset.nodes={real_data}/cora-linqs/cora.content", f"dataset.edges={real_data}/cora-linqs/cora.cites"
    runs = gnnrun("dataset=csv dataset.label=-1 seed=range(5)", *files).runs
    # One seed's split moves the score by about 0.02.
    assert mean(result_of(run)["metrics"]["test/accuracy"] for run in runs) >= 0.86


def test_facebook_pages_as_they_are(gnnrun, real_data):
    folder = real_data / "musae-csv/facebook"
    metrics = gnnrun(
        "dataset=csv dataset.label=page_type",
        f"dataset.nodes={folder}/facebook_target.csv",
        f"dataset.edges={folder}/facebook_edges.csv",
    ).metrics
    assert metrics["test/accuracy"] > metrics["baseline/accuracy"] + 0.2
