"""Measures the table in docs/refit.md: the first fit against the refit, on files that neither has seen.

    GNNRUN_DATA=FOLDER python scripts/refit_on_new_files.py [NAME ...]

Each case cuts a public data set into the user's files and new ones. It reads only what is in GNNRUN_DATA.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import gnnrun

DATA = Path(os.environ["GNNRUN_DATA"]).resolve()
NUM_SEEDS = 3
NEW_SHARE = 0.2


class Case(NamedTuple):
    training: str
    predicting: str
    metric: str
    score: Callable[[pd.DataFrame], float]


def is_new(count: int) -> np.ndarray:
    return np.random.default_rng(0).random(count) < NEW_SHARE


def rmse(errors: pd.Series) -> float:
    return float(np.sqrt((errors**2).mean()))


def read_cora() -> tuple[pd.DataFrame, pd.DataFrame]:
    papers = pd.read_csv(DATA / "cora-linqs/cora.content", sep="\t", header=None)
    papers.columns = ["id", *(f"word{number}" for number in range(papers.shape[1] - 2)), "label"]
    return papers, pd.read_csv(DATA / "cora-linqs/cora.cites", sep="\t", names=["source", "target"])


def cora_papers() -> Case:
    papers, citations = read_cora()
    known = papers[~is_new(len(papers))]
    known.to_csv("nodes.csv", index=False)
    citations[citations.isin(set(known["id"])).all(axis=1)].to_csv("edges.csv", index=False)
    papers.to_csv("all_nodes.csv", index=False)
    citations.to_csv("all_edges.csv", index=False)

    def accuracy(table: pd.DataFrame) -> float:
        new = table[~table["id"].isin(known["id"])]
        return float((new["prediction"] == new["label"]).mean())

    training = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv"
    return Case(training, "dataset.nodes=all_nodes.csv dataset.edges=all_edges.csv", "accuracy", accuracy)


def cora_citations() -> Case:
    papers, citations = read_cora()
    papers.to_csv("nodes.csv", index=False)
    links = pd.DataFrame(np.sort(citations, axis=1), columns=citations.columns).drop_duplicates()
    new = links[is_new(len(links))]
    links.drop(new.index).to_csv("edges.csv", index=False)
    random_pairs = pd.DataFrame(np.random.default_rng(1).choice(papers["id"], new.shape), columns=links.columns)
    pd.concat([new, random_pairs]).to_csv("pairs.csv", index=False)

    def roc_auc(table: pd.DataFrame) -> float:
        return float(roc_auc_score(np.arange(len(table)) < len(new), table["score"]))

    training = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv task=link"
    return Case(training, "--pairs pairs.csv", "ROC AUC", roc_auc)


def cora_citations_drop_edge() -> Case:
    case = cora_citations()
    return case._replace(training=f"{case.training} drop_edge=0.3")


def esol() -> Case:
    molecules = pd.read_csv(DATA / "MoleculeNet/esol/raw/delaney-processed.csv")
    molecules = molecules.rename(columns={"measured log solubility in mols per litre": "label"})[["smiles", "label"]]
    molecules[~is_new(len(molecules))].to_csv("known.csv", index=False)
    molecules[is_new(len(molecules))].to_csv("new.csv", index=False)
    training = "dataset=smiles dataset.path=known.csv dataset.label=label pooling=sum epochs=60 trainer.schedule=cosine"
    return Case(training, "dataset.path=new.csv", "RMSE", lambda table: rmse(table["prediction"] - table["label"]))


def movielens() -> Case:
    columns = ["user", "item", "rating"]
    known, new = (
        pd.read_csv(DATA / "movielens-100k" / name, sep="\t", names=columns, usecols=range(3))
        for name in ("u1.base", "u1.test")
    )
    new = new[new["item"].isin(known["item"])]
    known.to_csv("ratings.csv", index=False)
    new[["user", "item"]].to_csv("pairs.csv", index=False)
    training = "dataset=ratings dataset.path=ratings.csv layers=1 epochs=10 trainer.schedule=cosine"
    return Case(training, "--pairs pairs.csv", "RMSE", lambda table: rmse(table["prediction"] - new["rating"].values))


def los_loop() -> Case:
    speeds = pd.read_csv(DATA / "los-loop/los_speed.csv").iloc[:, :40].add_prefix("sensor")
    speeds.insert(0, "time", pd.date_range("2012-03-01", periods=len(speeds), freq="5min"))
    first_new = round((1 - NEW_SHARE) * len(speeds))
    speeds[:first_new].to_csv("known.csv", index=False)
    speeds[first_new:].to_csv("new.csv", index=False)

    def mae(table: pd.DataFrame) -> float:
        errors = table.filter(like="prediction_").to_numpy() - table.filter(like="label_").to_numpy()
        return float(np.nanmean(np.abs(errors)))

    training = "dataset=series dataset.path=known.csv dataset.window=12 dataset.stride=1 task=forecast model=sage"
    return Case(f"{training} skip=residual epochs=15 trainer.schedule=cosine", "dataset.path=new.csv", "MAE", mae)


CASES = {
    case.__name__: case for case in (cora_papers, cora_citations, cora_citations_drop_edge, esol, movielens, los_loop)
}


def score_on_new_files(case: Case, run: str) -> float:
    command = [sys.executable, "-m", "gnnrun", "predict", run, *case.predicting.split(), "--out", "out.csv", "--force"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return case.score(pd.read_csv("out.csv"))


def measure(name: str) -> None:
    case = CASES[name]()
    results = gnnrun.run(*case.training.split(), "refit=false,true", f"seed=range({NUM_SEEDS})", quiet=True)
    scores = np.array([score_on_new_files(case, str(run["folder"])) for run in results.runs]).reshape(2, NUM_SEEDS)
    cells = [f"{row.mean():.3f} ± {row.std(ddof=1):.3f}" for row in scores]
    print(f"| {name} | {case.metric} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            measure(name)
