"""What `gnnrun export` writes, what it leaves out, and what it refuses."""

import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sample_files
import torch
from exported_models import assert_same, invoke, load_model, own_files, own_import_path, predicted  # noqa: F401
from helpers import same
from hypothesis import given
from hypothesis import strategies as st

import gnnrun as package
from gnnrun.errors import InputError
from gnnrun.inference.serving.arrays import from_json, to_json

pytestmark = pytest.mark.usefixtures("without_plots")


@pytest.fixture
def run(gnnrun):
    return gnnrun(f"{sample_files.network()} epochs=1 +mlflow.tags.project=nightjar").run


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def test_it_holds_no_pickle_no_path_and_no_row_of_the_data(gnnrun, run):
    for name in ("uv.lock", "pyproject.toml"):  # MLflow would copy these from the working directory.
        Path(name).write_text("nightjar")
    before = contents(run)
    gnnrun(f"export {run} --out model")
    assert contents(run) == before
    assert {path.relative_to("model").as_posix() for path in own_files("model")} == {
        *("MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt"),
        *("input_example.json", "serving_input_example.json", "data/model/model.json", "data/model/arrays.npz"),
    }
    assert {path.suffix for path in contents("model/code")} == {".py", ".yaml", ".txt", ".html", ".typed"}
    with np.load("model/data/model/arrays.npz", allow_pickle=False) as arrays:
        assert all(80 not in array.shape for array in arrays.values()), "an array has a row for each node"

    text = "".join(path.read_text() for path in own_files("model") if not zipfile.is_zipfile(path))
    ages = pd.read_csv("nodes.csv", dtype=str)["age"]
    for private in (str(Path.cwd()), str(Path.home()), "nightjar", "Person", '"n17"', *(f" {age}," for age in ages)):
        assert private not in text
    for name in ("requirements.txt", "conda.yaml", "python_env.yaml"):
        assert "gnnrun" not in Path("model", name).read_text()
    for line in Path("model/requirements.txt").read_text().splitlines():
        assert re.fullmatch(r"[a-z0-9-]+==[\w.]+", line)


def test_only_an_exported_model_is_replaced_and_only_with_force(gnnrun, run):
    Path("model").mkdir()
    gnnrun(f"export {run} --out model")
    first = Path("model/MLmodel").read_text()
    assert "--force" in gnnrun(f"export {run} --out model", status=2).err
    assert Path("model/MLmodel").read_text() == first
    gnnrun(f"export {run} --out model --force")
    assert Path("model/MLmodel").read_text() != first

    before = contents(".")
    for other in (run, "nodes.csv"):
        assert "never replaced" in gnnrun(f"export {run} --force --out {other}", status=2).err
    assert "working directory" in gnnrun(f"export {run} --force --out .", status=2).err
    assert contents(".") == before


@pytest.mark.parametrize(("error", "status"), [(OSError(28, "No space left on device"), 1), (KeyboardInterrupt(), 130)])
def test_a_failure_while_writing_leaves_the_old_model_and_nothing_else(gnnrun, run, monkeypatch, error, status):
    gnnrun(f"export {run} --out model")
    before = contents(".")
    from mlflow import pyfunc

    def save_and_fail(path, **options):
        Path(path).mkdir()
        Path(path, "MLmodel").write_text("half")
        raise error

    monkeypatch.setattr(pyfunc, "save_model", save_and_fail)
    gnnrun(f"export {run} --out model --force", status=status)
    assert contents(".") == before
    assert not list(Path().glob(".export*"))


def test_bad_flags_are_refused(gnnrun, run):
    for flags, words in {
        "": "Give --out DIR, --register NAME or both",
        "--out missing/model": "its folder does not exist",
        "--register a@b": "use letters, digits",
        "--register topics --force": "--force has no effect",
        "--out model device=cpu": "export cannot take device",
        "--out model mlflow.tracking_uri=sqlite:///other.db": "has no effect without --register",
        "--out model --example nodes.csv": "as in nodes=nodes.csv",
        "--out model --example node=nodes.csv": "Did you mean nodes?",
        "--out model --example nodes=nodes.csv": "cannot answer its input example",
    }.items():
        assert words in gnnrun(f"export {run} {flags}", status=2).err
    assert not Path("model").exists()


def test_a_model_that_knows_only_its_own_nodes_is_refused_as_predict_refuses_it(gnnrun):
    run = gnnrun(f"{sample_files.network()} model=node2vec epochs=1").run
    said = gnnrun(f"predict {run} dataset.nodes=nodes.csv dataset.edges=edges.csv --out new.csv", status=2).err
    assert gnnrun(f"export {run} --out model", status=2).err == said


def test_a_damaged_model_says_so(gnnrun, run):
    gnnrun(f"export {run} --out model")
    arrays = Path("model/data/model/arrays.npz")
    whole = arrays.read_bytes()
    with zipfile.ZipFile(arrays) as archive:
        largest = max(archive.infolist(), key=lambda member: member.compress_size)
    middle = largest.header_offset + largest.compress_size // 2  # Among its numbers, and not in a heading.
    for content in (b"", whole[:-30], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        arrays.write_bytes(content)
        with pytest.raises(InputError, match=r"arrays\.npz is missing or damaged"):
            package.load("model")


ENCODER = """
from pathlib import Path

import threadpoolctl
import torch
from doubling import double

from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.sparse import Linear


class Mine(Encoder):
    def __init__(self, in_channels: int, out_channels: int):
        super().__init__()
        self.linear = Linear(in_channels, out_channels)

    def forward(self, graph):
        out = double(self.linear(graph.x))
        return Encoding(out, layers=[out])
"""
DATASET = """
from dataclasses import dataclass

import numpy as np
import pandas as pd

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered


@dataclass
class Chain(Dataset):
    path: str

    def read(self):
        table = pd.read_csv(self.path)
        nodes = np.arange(len(table))
        features = ArrayFeatures(table[["age", "score"]].to_numpy())
        links = Links(np.stack([nodes[1:], nodes[:-1]]))
        return Network(ids=numbered(len(table)), features=features, labels=Labels.of(nodes % 2), links=links)
"""


def write_own_classes(encoder=ENCODER):
    for name, text in {
        "mine.py": encoder,
        "doubling.py": "def double(x):\n    return 2 * x\n",
        "chain.py": DATASET,
        "model/mine.yaml": "# @package _global_\nmodel: {_target_: mine.Mine}\n",
        "dataset/chain.yaml": "_target_: chain.Chain\npath: null\n",
    }.items():
        Path("mine", name).parent.mkdir(parents=True, exist_ok=True)
        Path("mine", name).write_text(text)


def test_own_classes_are_carried_only_with_trust(gnnrun):
    sample_files.network()
    write_own_classes()
    run = gnnrun("--config-dir mine dataset=chain dataset.path=nodes.csv model=mine epochs=2").run
    expected = predicted(gnnrun, run, "dataset.path=nodes.csv")
    Path("mine").rename("gone")
    assert "add --trust" in gnnrun(f"export {run} --out model", status=2).err
    assert "--example path=FILE" in gnnrun(f"export {run} --out model --trust", status=2).err
    Path("example.csv").write_text("age,score\n30,1\n40,2\n50,3\n")
    assert not gnnrun(f"export {run} --out model --trust --example path=example.csv").err

    assert_same(load_model().predict(pd.read_csv("nodes.csv")), expected)
    assert_same(invoke(load_model(), {"inputs": {"path": Path("nodes.csv").read_text()}}), expected)
    assert "threadpoolctl==" in Path("model/requirements.txt").read_text()
    assert str(Path.cwd()) not in Path("model/data/model/model.json").read_text()
    with pytest.raises(InputError, match="trust=True"):
        package.load("model")
    assert_same(package.load("model", trust=True).predict("nodes.csv"), expected)


def test_a_class_that_reads_a_file_beside_it_is_refused(gnnrun):
    write_own_classes(ENCODER + "\nWORDS = Path(__file__).with_name('words.txt').read_text()\n")
    Path("mine/words.txt").write_text("some")
    run = gnnrun(f"--config-dir mine {sample_files.network()} model=mine epochs=1").run
    assert "own classes reads a file" in gnnrun(f"export {run} --out model --trust", status=2).err


def test_a_package_from_no_index_is_never_asked_of_one(gnnrun, monkeypatch):
    installed = Path("site/inhouse-1.0.dist-info")
    installed.mkdir(parents=True)
    (installed / "METADATA").write_text("Metadata-Version: 2.1\nName: inhouse\nVersion: 1.0\n")
    (installed / "top_level.txt").write_text("inhouse\n")
    (installed / "direct_url.json").write_text('{"url": "file:///somewhere", "dir_info": {}}')
    Path("site/inhouse.py").write_text("")
    monkeypatch.syspath_prepend("site")
    write_own_classes("import inhouse\n" + ENCODER)
    run = gnnrun(f"--config-dir mine {sample_files.network()} model=mine epochs=1").run
    assert "imports inhouse, which was not installed from" in gnnrun(f"export {run} --out model --trust").err
    assert "inhouse" not in Path("model/requirements.txt").read_text()


PLAIN = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=3)
TENSORS = st.builds(torch.tensor, st.lists(st.integers(0, 1), max_size=3), dtype=st.sampled_from([torch.bool, float]))
KEYS = st.sampled_from(["tensor", "dict", "tuple", 1, (1, 2)])
NESTED = st.recursive(
    PLAIN | TENSORS, lambda inner: st.tuples(inner, inner) | st.dictionaries(KEYS, inner), max_leaves=6
)


@given(NESTED)
def test_a_state_comes_back_from_json_as_it_was(state):
    arrays = {}
    text = json.dumps(to_json(state, arrays))
    assert same(from_json(json.loads(text), arrays), state)
