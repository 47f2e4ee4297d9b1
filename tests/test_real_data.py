"""The public data sets as published. These tests need GNNRUN_DATA."""

import os
import pkgutil
import subprocess
import sys
from importlib import resources
from statistics import mean

import pytest
import yaml
from helpers import result_of

pytestmark = pytest.mark.usefixtures("real_data")

FINGERPRINTS = {
    "aifb": "a6a61737ffe0b82929d2fb6168060a98",
    "amazon_photo": "40200caad1068e8a47cf724219cf1c8f",
    "casas": "462b4c4eff77642e53cccf59bec9af9c",
    "citeseer": "05047aca44d8a337ebbce29d99b8d300",
    "cora": "a2f2e90169a22f6fc515732cb342b05a",
    "cornell": "4a6cb6f46b5f71639d59de1feb68d8b4",
    "dsads": "00cb533fa11d8a85f9ba39c0365f31e5",
    "imdb": "86af3d55e8ffc4454b9f0ae186764e81",
    "imdb_binary": "09607a870ff092dc9886b935c48d9e0b",
    "minesweeper": "4242b2cd267847f75346b421912086f1",
    "movielens": "08dd8614daf6c526052abc6e97bf246f",
    "mutag": "21546eeab27d3b96e2084c7d18025761",
    "nci1": "c6be6dbdab22733c93c060779a60dfcd",
    "ordonez": "204422c0fbb4d55c301ca6667ccfc507",
    "proteins": "a31ef256e9a06ec16f344277f046c209",
    "refit": "8cc331feca5a3f7065694a2692c07988",
    "texas": "f8e2d783642f067de9bbae8dc6a8fb96",
    "tolokers": "0a821d0f3726d0e3f9fab912a530ddd4",
    "uji": "b2272f4464f74ef076bb19abcd901a27",
    "umls": "577aa4597bb6ad221e2aca5e32806efe",
    "wisconsin": "17c74a71695a8d3e71acb6cb727003ad",
}
"""As saved runs have recorded them. Sets whose values depend on the processor or on RDKit's version are not here."""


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


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_each_data_set_keeps_its_fingerprint(real_data, name):
    config_file = resources.files("gnnrun.conf") / "dataset" / f"{name}.yaml"
    options = yaml.safe_load(config_file.read_text("utf-8"))["dataset"]
    dataset_class = pkgutil.resolve_name(options.pop("_target_"))
    assert dataset_class(**options, data_dir=str(real_data)).read().fingerprint == FINGERPRINTS[name]


def test_aifb_is_numbered_alike_in_every_process(real_data):
    script = (
        "from gnnrun.datasets.public.knowledge_graphs import AIFB; "
        f"print(AIFB(data_dir={str(real_data)!r}).read().fingerprint)"
    )
    fingerprints = {
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert len(fingerprints) == 1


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
