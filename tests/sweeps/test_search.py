"""`gnnrun tune`, and the journal of its trials."""

import json
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import TINY, result_of, spawn, wait_for

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.store.trials.journal import Journal

SEARCH = f"tune {TINY} epochs=20 reruns=2"


def the_search():
    (folder,) = Path("outputs/searches").iterdir()
    return folder


def histories(runs):
    return [(run / "history.csv").read_text() for run in runs]


def test_a_search_survives_failures_picks_on_validation_and_writes_a_recipe(gnnrun):
    done = gnnrun(
        f"{SEARCH} trainer.optimizer=sgd lr=1e30,0.3,0.0001 'hidden=int(interval(4,16))' "
        "'weight_decay=tag(log,interval(1e-5,1e-2))' trials=14"
    )
    folder = the_search()
    trials = pd.read_csv(folder / "trials.csv")
    assert len(trials) == 14
    assert {"fail", "complete"} <= set(trials["state"])
    journal_without_paths = (folder / "trials.log").read_text().replace("pytest", "").replace("test_a", "")
    assert "test" not in journal_without_paths

    best = trials.loc[trials["score"].idxmax()]
    configs = [result_of(run)["config"] for run in done.runs]
    reruns = [(config["lr"], config["hidden"], config["seed"], config["split_seed"]) for config in configs]
    assert reruns == [(0.3, best["hidden"], 1, 0), (0.3, best["hidden"], 2, 0)]
    again = gnnrun(f"--config-dir {folder} experiment=best")
    assert histories(again.runs) == histories(done.runs)


def test_a_search_resumes_in_parallel_and_prunes(gnnrun, monkeypatch):
    def stop(self, name, row):
        if name == "trial 7":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "epoch", stop)
        gnnrun(f"{SEARCH} 'lr=tag(log,interval(1e-5,1e-1))' model=gcn,mlp trials=24", status=130)
    folder = the_search()
    before = pd.read_csv(folder / "trials.csv")
    assert len(gnnrun(f"resume {folder} jobs=2").runs) == 2
    trials = pd.read_csv(folder / "trials.csv")
    assert trials["trial"].tolist() == list(range(1, 25))
    assert trials["lr"][:6].equals(before["lr"])
    assert "pruned" in set(trials["state"])
    assert json.loads((folder / "winner.json").read_text())["sweep"]


def test_killed_workers_fail_their_trials():
    def both_are_training():
        journals = Path().glob("outputs/searches/*/trials.log")
        return any(journal.read_text().count('"setting"') == 2 for journal in journals)

    process = spawn(f"tune {TINY} epochs=1000000 lr=0.01,0.02 trials=2 jobs=2")
    try:
        wait_for(both_are_training)
        for child in psutil.Process(process.pid).children():
            if "LokyProcess" in " ".join(child.cmdline()):
                child.kill()
        printed = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    assert "No trial succeeded" in printed
    assert pd.read_csv(the_search() / "trials.csv")["error"].tolist() == ["its worker was killed"] * 2


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("", "nothing to search"),
        ("seed=0,1", "cannot be searched"),
        ("dataset.homophily=0.2,0.9", "easiest problem"),
        ("'dropout=interval(0,1.5)'", "less than 1"),
        ("'lr=tag(log,interval(0,1))'", "above 0"),
        ("hidden=4,8 split=random,kfold", "add each=split"),
        ("model=gcn,sage,mlp trials=2", "would leave a model without a trial"),
        ("model=gcn,sage each=model", "nothing to search"),
        ("model=gcn,sage hidden=4,8 each=modle", "Did you mean model?"),
        ("hidden=4,8 each=", "needs the name of an option"),
        ("hidden=4,8 'lr=interval(0,1)' each=lr", "List the values"),
        ("hidden=4,8 refit=true,false", "cannot be searched"),
        ("hidden=4,8 init_from=variant:probe", "init_from=RUN"),
        ("hidden=4,8 model=gcn,sage each=model trials=6000", "which is the limit"),
        ("hidden=4,8 trials=0", "from 1 to 10,000"),
    ],
)
def test_a_bad_search_is_refused(gnnrun, space, message):
    assert message in gnnrun(f"{SEARCH} {space}", status=2).err
    assert not Path("outputs/searches").exists()


def test_the_journal_ends_at_a_torn_line_and_goes_on_from_there():
    path = Path("trials.log")
    path.write_text('{"op_code":0}\n{"op_code":1}\n{"op_co')
    assert Journal(path).read_logs(1) == [{"op_code": 1}]
    Journal(path).append_logs([{"op_code": 2}])
    assert path.read_text() == '{"op_code":0}\n{"op_code":1}\n{"op_code":2}\n'
