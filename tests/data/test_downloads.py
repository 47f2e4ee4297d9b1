"""Downloads, against a server on loopback."""

import collections
import functools
import http.server
import pickle
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from torch_geometric.datasets import Planetoid

from gnnrun.data.triples import UMLS


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder with a small data set in Planetoid's format, which stands where the publisher's would."""
    (folder := tmp_path / "served").mkdir()
    x, y = sparse.csr_matrix(np.random.default_rng(0).random((530, 4), dtype=np.float32)), np.eye(2)[np.arange(530) % 2]
    neighbours = collections.defaultdict(list, {node: [(node + 2) % 530] for node in range(530)})
    for name, content in {
        "x": x[:10],
        "y": y[:10],
        "allx": x[:510],
        "ally": y[:510],
        "tx": x[510:],
        "ty": y[510:],
        "graph": neighbours,
    }.items():
        (folder / f"ind.pubmed.{name}").write_bytes(pickle.dumps(content, protocol=4))
    (folder / "ind.pubmed.test.index").write_text("".join(f"{node}\n" for node in range(510, 530)))
    server = http.server.ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    )
    threading.Thread(target=server.serve_forever, daemon=True).start()
    monkeypatch.setattr(Planetoid, "url", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr(UMLS, "url", f"http://127.0.0.1:{server.server_port}/umls.tar.gz")
    yield folder
    server.shutdown()


def files():
    return sorted(str(path) for path in Path().glob("data/**/*") if path.is_file()) + list(Path().glob("**/.download*"))


def test_it_downloads_once_and_keeps_only_the_raw_files(gnnrun, served):
    assert "530" in gnnrun("check dataset=pubmed data_dir=data").out
    assert len(files()) == 8 and all("Planetoid/PubMed/raw/" in name for name in files())
    shutil.rmtree(served)
    assert "10 train, 500 val, 20 test" in gnnrun("check dataset=pubmed data_dir=data").out


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("<html>Please log in</html>")])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(gnnrun, served, damage):
    damage(served / "ind.pubmed.graph")
    message = gnnrun("dataset=pubmed data_dir=data", status=2).err
    assert "data/Planetoid/PubMed/raw" in message and "ind.pubmed.graph" in message
    assert not files()


def test_a_pickle_may_hold_only_arrays(gnnrun, served):
    shutil.copytree(served, "data/Planetoid/PubMed/raw")
    Path("data/Planetoid/PubMed/raw/ind.pubmed.graph").write_bytes(pickle.dumps(print))
    assert "builtins.print, which is not data" in gnnrun("check dataset=pubmed data_dir=data", status=2).err


def test_an_archive_is_unpacked(gnnrun, served):
    assert "train.txt, valid.txt, test.txt" in gnnrun("check dataset=umls data_dir=data", status=2).err
    (inside := served / "inside").mkdir()
    for offset, name in enumerate(("train", "valid", "test"), 1):
        (inside / f"{name}.txt").write_text("".join(f"e{node}\tr\te{node + offset}\n" for node in range(9)))
    shutil.make_archive(str(served / "umls"), "gztar", served, "inside")
    assert "9 train, 9 val, 9 test" in gnnrun("check dataset=umls data_dir=data").out


@pytest.mark.parametrize("name", ["dsads", "casas", "ordonez", "uji", "refit"])
def test_data_that_cannot_be_fetched_says_where_to_get_it(gnnrun, name):
    message = gnnrun(f"dataset={name} data_dir=data", status=2).err
    assert "Get it from https://" in message and str(Path("data").resolve()) in message
