"""Downloads, against servers on loopback."""

import collections
import contextlib
import datetime
import gzip
import http.server
import io
import ipaddress
import pickle
import shutil
import ssl
import stat
import tarfile
import threading
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from scipy import sparse
from torch_geometric import datasets
from torch_geometric.io import read_planetoid_data

from gnnrun.datasets.download.checksums import known_checksum
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.public.knowledge_graphs import UMLS
from gnnrun.datasets.public.molecules import MoleculeNet
from gnnrun.datasets.public.planetoid import Planetoid
from gnnrun.datasets.pyg.graphs import network_from_pyg

PUBMED = "check dataset=pubmed data_dir=data"
ADDRESSES = {
    Planetoid: "",
    datasets.Planetoid: "",
    datasets.WebKB: "",
    datasets.HeterophilousGraphDataset: "",
    datasets.Amazon: "/",
    datasets.TUDataset: "",
    datasets.GeometricShapes: "/raw.zip",
    datasets.IMDB: "/IMDB_processed.zip?dl=1",
    UMLS: "/umls.tar.gz",
    MoleculeNet: "/",
}
PUBLISHED = ["cora", "texas", "minesweeper", "amazon_photo", "mutag", "shapes", "imdb", "umls"]


class Files(http.server.SimpleHTTPRequestHandler):
    """Also a proxy, which answers from the same folder."""

    def translate_path(self, path):
        return str(Path("served", urlsplit(path).path.lstrip("/")))

    def log_message(self, *arguments):
        self.server.asked.append(self.path)


class Stalling(Files):
    def copyfile(self, source, output):
        output.write(source.read(10))
        self.server.done.wait(10)


class BreakingOff(Files):
    def copyfile(self, source, output):
        output.write(source.read(10))


@pytest.fixture
def serve(monkeypatch):
    """Starts a server of the folder `served`. Unless it is a proxy, it stands where all publishers would."""
    Path("served").mkdir()
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy", "requests_ca_bundle"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)

    def start(handler=Files, tls=False, proxy=False):
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler)
        server.asked = []
        server.done = threading.Event()
        if tls:
            server.socket = self_signed().wrap_socket(server.socket, server_side=True)
        server.url = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for step in (server.server_close, server.shutdown, server.done.set):
            cleanup.callback(step)
        if not proxy:
            for publisher, path in ADDRESSES.items():
                monkeypatch.setattr(publisher, "url", server.url + path)
        return server

    with contextlib.ExitStack() as cleanup:
        yield start


def self_signed():
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name.from_rfc4514_string("CN=loopback")
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(1)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    Path("certificate.pem").write_bytes(certificate.public_bytes(pem))
    Path("key.pem").write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    return context


def write_planetoid(folder, name="pubmed"):
    Path(folder).mkdir(parents=True, exist_ok=True)
    x = sparse.csr_matrix(np.random.default_rng(0).random((530, 4), dtype=np.float32))
    y = np.eye(2)[np.arange(530) % 2]
    neighbours = collections.defaultdict(list, {node: [(node + 2) % 530] for node in range(530)})
    parts = {"x": x[:10], "y": y[:10], "allx": x[:510], "ally": y[:510], "tx": x[510:], "ty": y[510:]}
    for part, content in (parts | {"graph": neighbours}).items():
        Path(folder, f"ind.{name}.{part}").write_bytes(pickle.dumps(content, protocol=4))
    Path(folder, f"ind.{name}.test.index").write_text("".join(f"{node}\n" for node in range(510, 530)))


def tu_files(name):
    """Forty graphs of one edge each."""
    parts = {
        "A": [f"{node + 1}, {(node ^ 1) + 1}" for node in range(80)],
        "graph_indicator": [node // 2 + 1 for node in range(80)],
        "graph_labels": [graph % 2 for graph in range(40)],
        "node_labels": [node % 3 for node in range(80)],
    }
    return {f"{name}/{name}_{part}.txt": "".join(f"{line}\n" for line in lines) for part, lines in parts.items()}


def write_archive(path, members, links=()):
    """A zip or a tar file, whatever its name says, with symbolic `links` to a file outside."""
    Path("outside.txt").write_text("1, 2\n")
    outside = str(Path("outside.txt").resolve())
    if path.endswith(".zip"):
        with zipfile.ZipFile(path, "w") as archive:
            for name, text in members.items():
                archive.writestr(name, text)
            for link in map(zipfile.ZipInfo, links):
                link.external_attr = stat.S_IFLNK << 16
                archive.writestr(link, outside)
        return
    with tarfile.open(path, "w:gz") as archive:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
        for link in map(tarfile.TarInfo, links):
            link.type, link.linkname = tarfile.SYMTYPE, outside
            archive.addfile(link)


def refusal(gnnrun, line):
    message = " ".join(gnnrun(line, status=2).err.split())
    assert not Path("data").exists() and not list(Path().rglob(".download*"))
    return message


def test_it_downloads_once_and_keeps_only_the_raw_files(gnnrun, serve):
    server = serve()
    write_planetoid("served")
    done = gnnrun(PUBMED)
    assert "530" in done.out and done.err.count("Downloading") == 8 and "\r" not in done.err
    kept = [path for path in Path("data").rglob("*") if path.is_file()]
    assert len(kept) == 8 and {path.parent for path in kept} == {Path("data/Planetoid/PubMed/raw")}

    Path("data/Planetoid/PubMed/raw/ind.pubmed.graph").unlink()
    server.asked.clear()
    assert "10 train, 500 val, 20 test" in gnnrun(PUBMED).out
    assert server.asked == ["/ind.pubmed.graph"]


@pytest.mark.parametrize("content", [None, "", "<html>Please log in</html>", "no pickle"])
def test_a_failed_download_leaves_nothing_and_says_what_to_put_where(gnnrun, serve, content):
    server = serve()
    write_planetoid("served")
    Path("served/ind.pubmed.graph").unlink()
    if content is not None:
        Path("served/ind.pubmed.graph").write_text(content)
    message = refusal(gnnrun, PUBMED)
    for needed in ("data/Planetoid/PubMed/raw", "ind.pubmed.x", "ind.pubmed.test.index", server.url):
        assert needed in message


@pytest.mark.parametrize("name", PUBLISHED)
def test_a_certificate_that_nobody_vouches_for_is_refused(gnnrun, serve, name):
    server = serve(tls=True)
    assert "TLS certificate" in refusal(gnnrun, f"check dataset={name} data_dir=data")
    assert not server.asked


def test_an_authority_of_ones_own_is_trusted_but_may_not_lead_away_from_tls(gnnrun, serve, monkeypatch):
    class Redirecting(Files):
        def do_GET(self):
            self.send_response(302)
            self.send_header("Location", plain.url + self.path)
            self.end_headers()

    write_planetoid("served")
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "certificate.pem")
    plain = serve()
    serve(Redirecting, tls=True)
    assert "without TLS" in refusal(gnnrun, PUBMED)
    serve(tls=True)
    assert "530" in gnnrun(PUBMED).out


@pytest.mark.parametrize("line", ["dataset=pubmed", "dataset=mutag"])
def test_a_proxy_is_used(gnnrun, serve, monkeypatch, line):
    publisher = serve()
    proxy = serve(proxy=True)
    write_planetoid("served")
    write_archive("served/MUTAG.zip", tu_files("MUTAG"))
    monkeypatch.setenv("http_proxy", proxy.url)
    gnnrun(f"check {line} data_dir=data")
    assert proxy.asked[0].startswith(publisher.url) and not publisher.asked


def test_a_broken_proxy_is_named_without_its_password(gnnrun, serve, monkeypatch):
    serve()
    monkeypatch.setenv("http_proxy", "http://me:secret@127.0.0.1:port")
    message = refusal(gnnrun, PUBMED)
    assert "http_proxy" in message and "secret" not in message


@pytest.mark.parametrize(("handler", "cause"), [(Stalling, "sent nothing for 0.2 seconds"), (BreakingOff, "broke off")])
def test_a_server_that_stops_sending_ends_the_download(gnnrun, serve, monkeypatch, handler, cause):
    monkeypatch.setattr("gnnrun.datasets.download.downloader.TIMEOUT_SECONDS", 0.2)
    serve(handler)
    write_planetoid("served")
    assert cause in refusal(gnnrun, PUBMED)


def test_checksums_hold_for_downloads_and_not_for_files_put_there_by_hand(gnnrun, serve):
    serve()
    write_planetoid("served", "cora")
    assert "SHA-256" in refusal(gnnrun, "check dataset=cora data_dir=data")
    write_planetoid("data/Planetoid/Cora/raw", "cora")
    assert "530" in gnnrun("check dataset=cora data_dir=data").out


def test_a_file_in_an_archive_has_its_checksum_checked(gnnrun, serve):
    serve()
    write_archive("served/umls.tar.gz", {f"./{name}.txt": "a\tr\tb\n" for name in ("train", "valid", "test")})
    message = refusal(gnnrun, "check dataset=umls data_dir=data")
    assert known_checksum(Path("data/kg-triples/umls/test.txt")) in message
    assert "train.txt, valid.txt, test.txt" in message


def test_a_pyg_class_of_ones_own_choice_downloads_whole_or_not_at_all(gnnrun, serve):
    server = serve()
    write_planetoid("served")
    Path("mine/dataset").mkdir(parents=True)
    Path("mine/dataset/own.yaml").write_text("_target_: torch_geometric.datasets.Planetoid\nname: PubMed\n")
    line = "check --config-dir mine dataset=own data_dir=data"
    Path("served/ind.pubmed.graph").rename("graph")
    assert "ind.pubmed.graph" in refusal(gnnrun, line)
    Path("served/ind.pubmed.graph").write_text("<html>Please log in</html>")
    assert "Could not download" in refusal(gnnrun, line)

    Path("graph").replace("served/ind.pubmed.graph")
    assert "530" in gnnrun(line).out
    kept = [path for path in Path("data").rglob("*") if path.is_file()]
    assert len(kept) == 8 and {path.parent for path in kept} == {Path("data/Planetoid/PubMed/raw")}
    server.asked.clear()
    assert "530" in gnnrun(line).out
    assert server.asked == []


def test_a_single_file_is_fetched(serve):
    Path("served/table.csv").write_text("a,b\n")
    folder = Path("data/set").resolve()
    fetch(folder, [Source(f"{serve().url}/table.csv", ["table.csv"])])
    assert (folder / "table.csv").read_text() == "a,b\n"


@pytest.mark.parametrize("part", ["x", "tx", "allx", "y", "ty", "ally", "graph"])
def test_a_pickle_may_hold_only_arrays(gnnrun, part):
    write_planetoid("data/Planetoid/PubMed/raw")
    Path(f"data/Planetoid/PubMed/raw/ind.pubmed.{part}").write_bytes(pickle.dumps(print))
    assert "builtins.print, which is not data" in gnnrun(PUBMED, status=2).err


def test_a_pickle_may_not_name_a_class_of_data_through_another_module(gnnrun):
    """Looking the name up would import that module."""
    write_planetoid("data/Planetoid/PubMed/raw")
    Path("data/Planetoid/PubMed/raw/ind.pubmed.graph").write_bytes(b"cnumpy.matlib\nndarray\n.")
    assert "numpy.matlib.ndarray, which is not data" in gnnrun(PUBMED, status=2).err


def test_planetoid_allows_fewer_names_than_pygs_data_sets(gnnrun):
    write_planetoid("data/Planetoid/PubMed/raw")
    Path("data/Planetoid/PubMed/raw/ind.pubmed.graph").write_bytes(b"ccollections\nOrderedDict\n.")
    assert "collections.OrderedDict, which is not data" in gnnrun(PUBMED, status=2).err


def test_a_downloaded_pickle_is_guarded_before_it_is_kept(gnnrun, serve):
    serve()
    write_planetoid("served")
    Path("served/ind.pubmed.graph").write_bytes(pickle.dumps(print))
    assert "builtins.print, which is not data" in refusal(gnnrun, PUBMED)


def test_planetoid_files_give_the_graph_that_pyg_reads():
    write_planetoid("data/Planetoid/PubMed/raw")
    shuffled_test_nodes = np.random.default_rng(0).permutation(np.arange(510, 530))
    np.savetxt("data/Planetoid/PubMed/raw/ind.pubmed.test.index", shuffled_test_nodes, fmt="%d")
    ours = Planetoid(name="PubMed", data_dir="data").read()
    theirs = read_planetoid_data("data/Planetoid/PubMed/raw", "pubmed")
    assert ours.fingerprint == network_from_pyg(theirs, "rows", "accuracy").fingerprint


def test_a_tu_archive_gives_its_labels_and_the_hint_names_them(gnnrun, serve):
    server = serve()
    message = refusal(gnnrun, "check dataset=mutag data_dir=data")
    for needed in ("MUTAG_A.txt", "MUTAG_graph_labels.txt", "MUTAG_node_labels.txt", f"{server.url}/MUTAG.zip"):
        assert needed in message
    write_archive("served/MUTAG.zip", tu_files("MUTAG") | {"MUTAG/other.py": "print()"})
    assert "40 graphs" in gnnrun("check dataset=mutag data_dir=data").out
    kept = {path.name for path in Path("data/TUDataset/MUTAG/raw").iterdir()}
    assert kept == {Path(name).name for name in tu_files("MUTAG")}


@pytest.mark.parametrize("archive", ["served/set.zip", "served/set.tar.gz"])
def test_an_archive_cannot_reach_outside(gnnrun, serve, archive):
    serve()
    line = "check dataset=mutag data_dir=data"
    files = tu_files("MUTAG")
    for escape in ("../../escaped.txt", "..\\escaped.txt", str(Path("escaped.txt").resolve())):
        write_archive(archive, files | {escape: "out"})
        shutil.move(archive, "served/MUTAG.zip")
        assert "points outside" in refusal(gnnrun, line)
        assert not Path("escaped.txt").exists()
    del files["MUTAG/MUTAG_A.txt"]
    write_archive(archive, files, links=["MUTAG/MUTAG_A.txt"])
    shutil.move(archive, "served/MUTAG.zip")
    assert "the archive has no MUTAG_A.txt" in refusal(gnnrun, line)


@pytest.mark.parametrize("name", PUBLISHED)
def test_the_real_files_download_and_pass_their_checksums(gnnrun, serve, real_data, name):
    serve()
    for folder in ("Planetoid/Cora", "Amazon/Photo", "HeterophilousGraphDataset/minesweeper"):
        shutil.copytree(real_data / folder / "raw", "served", dirs_exist_ok=True, copy_function=shutil.copyfile)
        Path("served").chmod(0o755)
    for place in ("new_data/texas", "splits"):
        Path("served", place).parent.mkdir(exist_ok=True)
        Path("served", place).symlink_to(real_data / "WebKB/texas/raw")
    shutil.make_archive("served/MUTAG", "zip", real_data / "TUDataset/MUTAG")
    shutil.make_archive("served/raw", "zip", real_data / "GeometricShapes")
    shutil.make_archive("served/IMDB_processed", "zip", real_data / "IMDB/raw")
    shutil.make_archive("served/umls", "gztar", real_data / "kg-triples/umls")
    assert gnnrun(f"check dataset={name} data_dir=data").out == gnnrun(f"check dataset={name}").out


@pytest.mark.parametrize("name", ["dsads", "casas", "ordonez", "uji", "refit"])
def test_data_that_cannot_be_fetched_says_where_to_get_it(gnnrun, name):
    message = gnnrun(f"dataset={name} data_dir=data", status=2).err
    assert "Get it from https://" in message and str(Path("data").resolve()) in message


def test_a_gzipped_table_is_kept_unpacked(gnnrun, serve):
    serve()
    rows = [f"{end}C1C{'C' * size}1,{size % 2},{int(end == 'O')}\n" for size in range(1, 21) for end in "ON"]
    table = "smiles,FDA_APPROVED,CT_TOX\n" + "".join(rows)
    Path("served/clintox.csv.gz").write_bytes(gzip.compress(table.encode()))
    gnnrun("check dataset=clintox data_dir=data")
    assert Path("data/MoleculeNet/clintox/raw/clintox.csv").read_text() == table


@pytest.mark.parametrize(
    "options", ["Planetoid +dataset.args.name=PubMed", "HeterophilousGraphDataset +dataset.args.name=Questions"]
)
def test_any_pyg_data_set_downloads_with_verified_certificates(gnnrun, serve, monkeypatch, options):
    """PyG downloads the first with `fs.cp`, and the second with `download_url`."""
    serve(tls=True)
    write_planetoid("served")
    part = np.arange(60)[None] // 20
    masks = {f"{name}_masks": part == code for code, name in enumerate(("train", "val", "test"))}
    x = np.random.default_rng(0).random((60, 3), dtype=np.float32)
    np.savez("served/questions.npz", node_features=x, node_labels=np.arange(60) % 2, edges=[[0, 1], [1, 2]], **masks)

    line = f"check data_dir=data dataset=pyg dataset.name={options}"
    assert "could not be verified" in " ".join(gnnrun(line, status=2).err.split())
    assert not Path("data").exists()
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "certificate.pem")
    assert "Downloading https://127.0.0.1" in gnnrun(line).err
    assert "Downloading" not in gnnrun(line).err


def test_a_known_checksum_is_checked_when_a_class_of_pyg_downloads(gnnrun, serve):
    serve()
    write_planetoid("served", "cora")
    line = "check data_dir=data dataset=pyg dataset.name=Planetoid +dataset.args.name=Cora"
    assert "SHA-256" in gnnrun(line, status=2).err
    assert not Path("data").exists()
