"""Writes outputs.tar.xz: what gnnrun 0.1.0 (commit 2e190bf) stores, from generated data.

    git worktree add ../release 2e190bf
    ../release/scripts/run --version
    ../release/.venv/bin/python tests/format1/make.py ../release

The archive holds `data/`, `outputs/`, `expected/` with what the release predicts on new files, and `index.json`, which
gives each run's folder and how to question it. Most plots are left out, to keep it small.
"""

import collections
import contextlib
import json
import os
import pickle
import shlex
import shutil
import sys
import tarfile
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from scipy import sparse

HOME = Path("/tmp/gnnrun-format-1")
ARCHIVE = Path(__file__).resolve().with_name("outputs.tar.xz")
RELEASE = Path(sys.argv[1]).resolve()
FILE_OPTIONS = ("dataset.nodes", "dataset.edges", "dataset.path", "dataset.positions")
SBM = "dataset=sbm dataset.size=100"

sys.path.insert(0, str(RELEASE / "tests"))
import sample_files  # noqa: E402
from gnnrun.runs.files import FORMAT  # noqa: E402

from gnnrun.cli.main import main  # noqa: E402
from gnnrun.cli.progress import ConsoleReporter  # noqa: E402


def data(name, write):
    """Calls `write` in a folder of its own, and returns its overrides with the paths completed."""
    folder = HOME / "data" / name
    folder.mkdir(parents=True)
    with contextlib.chdir(folder):
        words = write().split()
    for index, (key, _, value) in enumerate(word.partition("=") for word in words):
        if key in FILE_OPTIONS:
            words[index] = f"{key}=data/{name}/{value}"
    return " ".join(words)


def awkward_nodes():
    """Everything in a node table that later versions read in another way."""
    rng = np.random.default_rng(1)
    rows = pd.DataFrame(rng.normal(size=(30, 3)).round(3), columns=list("abc"))
    rows["label"] = rng.choice(["fraud", "legit", "NA"], 30, p=[0.3, 0.6, 0.1])
    rows["code"] = (rows["label"] == "fraud") * 7
    rows = pd.concat([rows] * 3, ignore_index=True)
    rows.loc[::9, "a"] = 0.0
    rows["split"] = rng.choice(["train", "val", "test"], 90)
    rows["part"] = rng.choice(["train", "val", "test"], 90)
    rows.rename_axis("id").to_csv("nodes.csv")
    return "dataset=csv dataset.nodes=nodes.csv dataset.missing=[NA,0] graph=knn task.metric=average_precision"


def awkward_edges():
    """Repeated rows with features, and a split that the release does not read."""
    line = sample_files.labelled_edges()
    rng = np.random.default_rng(1)
    edges = pd.read_csv("edges.csv")
    edges = pd.concat([edges, edges.head(40)])
    edges["amount"] = rng.integers(100, size=len(edges))
    edges["split"] = rng.choice(["train", "val", "test"], len(edges))
    edges["Type"] = "Directed"
    edges.to_csv("edges.csv", index=False)
    return f"{line} dataset.edge_features=amount model=mpnn"


def users_and_items():
    rng = np.random.default_rng(1)
    edges = pd.DataFrame({"user_id": rng.integers(30, size=150), "item_id": rng.integers(20, size=150)})
    edges.to_csv("edges.csv", index=False)
    return "dataset=csv dataset.edges=edges.csv task=link dataset.directed=true"


def mirrored_triples():
    rng = np.random.default_rng(1)
    pairs = [(f"p{a}", f"q{b}") for a, b in rng.integers(15, size=(70, 2))]
    rows = [(a, "owns", b) for a, b in pairs] + [(b, "owned_by", a) for a, b in pairs]
    pd.DataFrame(rows, columns=["entity1", "rel", "entity2"]).to_csv("triples.csv", index=False)
    return "dataset=triples dataset.path=triples.csv"


def isomers():
    tails = ("[C@H](N)O", "[C@@H](N)O", "/C=C/O", "/C=C\\O", "[O-].[Na+]", "[O-].[K+]")
    rows = [("C" * size + tail, size + 0.1 * index) for size in range(1, 7) for index, tail in enumerate(tails)]
    pd.DataFrame(rows, columns=["smiles", "y"]).to_csv("molecules.csv", index=False)
    return "dataset=smiles dataset.path=molecules.csv"


def awkward_series():
    """Spreadsheet dates, a code for the label, and zeros for lost readings."""
    line = sample_files.series(450)
    table = pd.read_csv("series.csv")
    table["time"] = 45300 + np.arange(len(table)) / 144
    table["arm_x"] = np.where(np.arange(len(table)) % 9, table["arm_x"] + 100, 0)
    table["code"] = table["activity"] == "walk"
    table.astype({"code": int}).to_csv("series.csv", index=False)
    return line.replace("dataset.positions=places.csv", "")


def submeters():
    line = sample_files.meter(500)
    table = pd.read_csv("meter.csv")
    table.assign(oven=np.random.default_rng(1).integers(90, size=len(table))).to_csv("meter.csv", index=False)
    return line.replace("markov", "similarity").replace("stride=1", "stride=3")


def subjects():
    line = sample_files.series(600)
    table = pd.read_csv("series.csv")
    table.assign(subject=np.arange(len(table)) // 150).to_csv("series.csv", index=False)
    return line


def ratings_with_split():
    line = sample_files.ratings()
    table = pd.read_csv("ratings.csv")
    part = np.random.default_rng(1).choice(["train", "val", "test"], len(table), p=[0.7, 0.15, 0.15])
    table.assign(split=part).to_csv("ratings.csv", index=False)
    return line


def arrays():
    rng = np.random.default_rng(1)
    y = np.arange(60) % 3
    x = np.column_stack([rng.normal(size=(60, 3)), y])
    np.savez("graph.npz", x=x, y=y, edge_index=rng.integers(60, size=(2, 150)))
    return "dataset=npz dataset.path=graph.npz"


def public_formats():
    """Generated files in the publishers' formats, in the folders where `data_dir` keeps them."""
    rng = np.random.default_rng(2)

    def path(name):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        return Path(name)

    x = sparse.csr_matrix(rng.random((530, 4), dtype=np.float32))
    y = np.eye(2)[np.arange(530) % 2]
    neighbours = collections.defaultdict(list, {node: [(node + 2) % 530] for node in range(530)})
    parts = {"x": x[:10], "y": y[:10], "allx": x[:510], "ally": y[:510], "tx": x[510:], "ty": y[510:]}
    for name, content in (parts | {"graph": neighbours}).items():
        path(f"Planetoid/PubMed/raw/ind.pubmed.{name}").write_bytes(pickle.dumps(content, protocol=4))
    np.savetxt("Planetoid/PubMed/raw/ind.pubmed.test.index", np.arange(510, 530), "%d")

    sizes = 4 + np.arange(48) // 2
    ends = np.flatnonzero(np.diff(np.arange(48).repeat(sizes)) == 0) + 1
    edges = np.concatenate([np.column_stack([ends, ends + 1]), np.column_stack([ends + 1, ends])])
    np.savetxt(path("TUDataset/PATHS/raw/PATHS_A.txt"), edges, "%d", ", ")
    np.savetxt("TUDataset/PATHS/raw/PATHS_graph_indicator.txt", np.arange(1, 49).repeat(sizes), "%d")
    np.savetxt("TUDataset/PATHS/raw/PATHS_graph_labels.txt", sizes % 2, "%d")

    for offset, name in enumerate(("train", "valid", "test"), 1):
        lines = (f"e{node}\tr{node % 2}\te{node + offset}\n" for node in range(20))
        path(f"kg-triples/umls/{name}.txt").write_text("".join(lines))

    rows = [(user, item, rng.integers(1, 6), 0) for user in range(1, 31) for item in range(1, 13)]
    rows = rng.permutation(rows)
    np.savetxt(path("movielens-100k/u1.base"), rows[:290], "%d", "\t")
    np.savetxt("movielens-100k/u1.test", rows[290:], "%d", "\t")
    Path("movielens-100k/u.item").write_text("".join(f"{item}|Film {item}\n" for item in range(1, 13)))

    chains = [(f"m{size}{end}", "C" * size + end, size / 3) for size in range(1, 9) for end in ("", "O", "N")]
    columns = ["Compound ID", "smiles", "measured log solubility in mols per litre"]
    pd.DataFrame(chains, columns=columns).to_csv(path("MoleculeNet/esol/raw/delaney-processed.csv"), index=False)

    speeds = pd.DataFrame(rng.normal(60, 3, size=(300, 3)).round(1), columns=["701", "702", "703"])
    speeds.to_csv(path("los-loop/los_speed.csv"), index=False)
    np.savetxt("los-loop/los_adj.csv", np.full((3, 3), 0.5), delimiter=",")

    times = pd.date_range("2024-01-13", periods=500, freq="min")
    kettle = 2000 * (rng.random(500) < 0.1)
    meter = pd.DataFrame({"Time": times, "Aggregate": kettle + rng.integers(100, 200, 500), "Kettle": kettle})
    meter.to_csv(path("refit-1min/REFIT_House2_2024-01.csv"), index=False)

    lines = (f"{time} Hall M{rng.integers(4)} ON {'Cook' if time.hour % 2 else 'Rest'}\n" for time in times)
    path("casas-al-home/data").write_text("".join(lines))
    return ""


def own_code():
    """The model, data set and task of the released docs."""
    for page in ("own-data.md", "architecture.md"):
        for block in (RELEASE / "docs" / page).read_text().split(' title="')[1:]:
            name, _, rest = block.partition('"\n')
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(rest.partition("```")[0])
    return "--config-dir data/own/mine"


def commands():
    network = data("network", sample_files.network)
    typed = data("typed", sample_files.typed)
    collection = data("collection", sample_files.collection)
    series = data("series", lambda: sample_files.series(450))
    events = data("events", lambda: sample_files.events(300))
    ratings = data("ratings", ratings_with_split)
    own = data("own", own_code)
    data("public", public_formats)
    models = ("simple", "mlp", "sage", "gin", "general", "gat", "gatv2", "sgc", "appnp", "graph_unet", "filter")
    return {f"node_{model}": f"{SBM} model={model}" for model in models} | {
        "node": network,
        "node_gcnii": f"{SBM} model=gcnii layers=2",
        "node_sampled": f"{SBM} model=sage trainer=sampled",
        "node_number": network.replace("topic", "age") + " graph=radius split=kfold split.fold=1 split.inductive=true",
        "node_typed": f"{typed} model=rgcn",
        "node_awkward": data("awkward_nodes", awkward_nodes),
        "node_arrays": data("arrays", arrays),
        "node_digits": "dataset=digits hidden=4",
        "node_graphon": "dataset=graphon dataset.size=60",
        "node_ba_shapes": "dataset=ba_shapes dataset.base=30 dataset.houses=8",
        "node_planetoid": "dataset=pubmed hidden=4",
        "node_own_code": f"{own} dataset=ring task=smoothed model=high_pass",
        "node_own_pyg": f"{own} dataset=karate split=random model=chebyshev",
        "edge": data("labelled_edges", sample_files.labelled_edges),
        "edge_awkward": data("awkward_edges", awkward_edges),
        "link": f"{network} task=link",
        "link_directed": f"{network} task=link dataset.directed=true task.decoder=mlp",
        "link_users_and_items": data("users_and_items", users_and_items),
        "link_two_types": typed.replace("dataset.edge_type=relation", "") + " task=link",
        "link_typed": f"{typed} task=link model=typed_gat",
        "triples": data("triples", sample_files.triples) + " layers=1",
        "triples_mirrored": data("mirrored_triples", mirrored_triples),
        "triples_umls": "dataset=umls",
        "graph": f"{collection} model=gin pooling=sag",
        "graph_points": f"{collection} model=pointnet graph=knn dataset.coordinates=px,py",
        "graph_flat": f"{collection} model=flat_mlp",
        "graph_molecules": data("isomers", isomers),
        "graph_esol": "dataset=esol",
        "graph_tu": "dataset=tu dataset.name=PATHS pooling=diff",
        "series": series,
        "series_learned": f"{series} graph=learned model=dense",
        "series_spatiotemporal": f"{series} graph=spatiotemporal graph.instants=2 model=rgcn",
        "series_subjects": data("subjects", subjects) + " split=subject graph=body graph.pairs=[[arm,hip]]",
        "series_awkward": data("awkward_series", awkward_series) + " model=gcn",
        "forecast": f"{series} task=forecast task.horizon=2 model=sage graph=proximity",
        "forecast_los_loop": "dataset=los_loop task.horizon=2 dataset.stride=2",
        "disaggregate": data("meter", lambda: sample_files.meter(500)),
        "disaggregate_submeters": data("submeters", submeters),
        "disaggregate_refit": "dataset=refit dataset.window=9",
        "events": events,
        "events_behaviour": f"{events} graph=behaviour graph.k=2 model=gatv2",
        "events_casas": "dataset=casas dataset.window=6",
        "locate": data("scans", lambda: sample_files.scans(120)),
        "rating": ratings,
        "rating_one_item": ratings.replace("graph.k=5", "task.item=i3 dataset.split=split model=linear"),
        "rating_movielens": "dataset=movielens graph.k=4",
        "contrast": f"{network} task=contrast",
        "contrast_graphs": f"{collection.replace('task=graph', 'task=contrast')} model=gin",
        "contrast_molecules": "dataset=smiles dataset.path=data/isomers/molecules.csv task=contrast",
        "reconstruct": f"{SBM} task=reconstruct",
        "cluster": f"{SBM} task=cluster",
        "walks": f"{SBM} model=node2vec",
    }


def gnnrun(line, status=0):
    """Returns the folders that the command added."""
    before = set(Path("outputs").glob("*/*"))
    assert main(shlex.split(line)) == status, line
    return [str(path) for path in sorted(set(Path("outputs").glob("*/*")) - before) if "artifacts" not in path.parts]


def interrupted(line, name, epoch):
    """Stops as Ctrl-C would, at that epoch of the run or trial called `name`."""

    def stop(self, current, row):
        if (current, row["epoch"]) == (name, epoch):
            raise KeyboardInterrupt

    with (
        mock.patch.object(ConsoleReporter, "epoch", stop),
        mock.patch.multiple("gnnrun.runs.execute", SAVE_SECONDS=0, SAVE_SHARE=1e9),
    ):
        return gnnrun(line, 130)


def with_new_files(name, line, folder):
    """Predicts on copies of the run's files, and returns the overrides that name those."""
    files = [word for word in line.split() if word.startswith(FILE_OPTIONS[:3])]
    copies = []
    for key, _, path in (word.partition("=") for word in files):
        copy = Path(path).with_stem(f"new-{Path(path).stem}")
        shutil.copy(path, copy)
        copies.append(f"{key}={copy}")
    if copies:
        gnnrun(f"predict {folder} {' '.join(copies)} --out expected/{name}.csv")
    return copies


def make():
    assert FORMAT == 1, "Run this with the Python of the release."
    index = {"home": str(HOME), "runs": {}}
    for name, line in commands().items():
        narrow = "" if "hidden=" in line or name == "node_sgc" or "model=linear" in line else "hidden=8"
        (folder,) = gnnrun(f"{line} {narrow} epochs=3")
        index["runs"][name] = {"folder": folder, "command": line, "new_files": with_new_files(name, line, folder)}
    network = index["runs"]["node"]["command"]
    (tuned,) = gnnrun(f"{network} init_from={index['runs']['contrast']['folder']} epochs=3")
    index["runs"]["fine_tuned"] = {"folder": tuned, "command": network, "new_files": []}
    (index["uninterrupted"],) = gnnrun(f"{network} epochs=12")
    (index["interrupted"],) = interrupted(f"{network} epochs=12", "gcn seed=0", 6)
    index["sweep"] = gnnrun(f"{network} layers=1,2 seed=0,1 epochs=3")[-1]
    index["interrupted_sweep"] = interrupted(f"{network} seed=0,1,2 epochs=5", "gcn seed=1", 3)[-1]
    search = f"tune {network} hidden=4,8 lr=interval(0.001,0.1) trials=4 reruns=2 epochs=3"
    (index["search"],) = (folder for folder in gnnrun(search) if "searches" in folder)
    (index["interrupted_search"],) = interrupted(search, "trial 3", 2)
    Path("index.json").write_text(json.dumps(index, indent=2))
    return index


def pack(index):
    whole = Path(index["runs"]["node"]["folder"])
    plots = {path.read_bytes() for path in whole.glob("*.png")}
    for path in [*Path("outputs").rglob("*.png"), *Path("outputs").rglob("report.html")]:
        if path.read_bytes() not in plots:
            path.unlink()

    def anonymous(member):
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if "__pycache__" in member.name else member

    with tarfile.open(ARCHIVE, "w:xz", preset=9) as archive:
        for name in ("index.json", "data", "expected", "outputs"):
            archive.add(name, filter=anonymous)


if __name__ == "__main__":
    (HOME / "expected").mkdir(parents=True)
    os.environ["GNNRUN_DATA"] = str(HOME / "data" / "public")
    with contextlib.chdir(HOME):
        pack(make())
    shutil.rmtree(HOME)
