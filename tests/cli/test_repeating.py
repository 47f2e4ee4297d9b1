"""`gnnrun RUN/config.yaml` repeats a run."""

import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from config_files import here, jobs_of, refusal, values_of, write
from helpers import ROOT, TINY, edit, result_of

from gnnrun.store.folders import RunFolder

pytestmark = pytest.mark.usefixtures("without_plots")
MINE = """
from pathlib import Path

from gnnrun.models.encoders.convolution.gcn import GCN

Path("imported.txt").write_text("as trained")


class Mine(GCN):
    pass
"""


def outcome_of(run):
    config = result_of(run)["config"] | {"config_file": None}
    return config, (run / "history.csv").read_text(), (run / "predictions.csv").read_text()


def test_a_fold_of_a_sweep_is_repeated_alone(gnnrun):
    write("mine/experiment/two.yaml", "hidden: 8\nvariants: {flat: [layers=1], deep: [layers=3]}\nseed: 4,5")
    line = f"-cd mine experiment=two {TINY} epochs=3 split=kfold split.folds=3 variant=flat seed=4 ~trainer.clip"
    fold = gnnrun(line).runs[1]
    assert "- split.fold=1\n" in (fold / ".hydra/overrides.yaml").read_text()
    shutil.rmtree("mine")
    again = gnnrun(f"{fold}/config.yaml")
    config, *files = outcome_of(fold)
    assert outcome_of(again.run) == (config | {"config_dirs": []}, *files)
    assert again.result["config"]["split"]["fold"] == 1


def test_awkward_text_comes_back_and_a_change_in_the_data_is_told(gnnrun):
    sample_files.network()
    edit("nodes.csv", lambda table: table.rename(columns={"topic": "\\${HOME}", "city": "1e3"}))
    Path("nodes.csv").rename("${x}.csv")
    options = ["dataset.nodes=${x}.csv", "dataset.label=\\${HOME}", "dataset.ignore=1e3", "mlflow.tags.a=no"]
    run = gnnrun("dataset=csv dataset.edges=edges.csv epochs=3", *options).run
    again = gnnrun(f"{run}/config.yaml")
    assert outcome_of(again.run) == outcome_of(run)
    assert "changed" not in again.err
    edit("edges.csv", lambda table: table[:-5])
    assert "The data has changed" in gnnrun(f"{run}/config.yaml").err
    assert "The data has changed" in gnnrun(f"check {run}/config.yaml").err


def test_own_code_runs_as_it_was_and_only_with_trust(gnnrun):
    write("mine/nets.py", MINE)
    write("mine/model/mine.yaml", "# @package _global_\ndefaults: [gcn]\nmodel: {_target_: nets.Mine}")
    run = gnnrun(f"-cd mine model=mine {TINY} epochs=3").run
    write("mine/nets.py", MINE.replace("as trained", "edited"))
    write("mine/model/mine.yaml", "broken: [")
    Path("imported.txt").unlink()
    shutil.copy(run / "config.yaml", "mine/copy.yaml")
    for line in (f"{run}/config.yaml", f"check --config-path {run}", f"-cd {run}", "mine/copy.yaml"):
        assert "--trust" in gnnrun(line, status=2).err
    assert "nets.Mine" in gnnrun(f"{run}/config.yaml --cfg job").out
    assert not Path("imported.txt").exists()
    again = gnnrun(f"{run}/config.yaml --trust").run
    assert Path("imported.txt").read_text() == "as trained"
    assert outcome_of(again) == outcome_of(run)
    assert (again / "code/nets.py").read_text() == (run / "code/nets.py").read_text()


def test_a_run_that_started_from_another_is_repeated_after_both_have_moved(gnnrun):
    source = gnnrun(f"{TINY} epochs=2 task=contrast").run
    run = gnnrun(f"{TINY} epochs=3 init_from={source} data_dir=gone").run
    shutil.move("outputs/runs", write("moved/.keep", "").parent)
    again = gnnrun(f"moved/runs/{run.name}/config.yaml")
    assert outcome_of(again.run)[1:] == outcome_of(Path("moved/runs", run.name))[1:]
    assert again.result["config"]["data_dir"] == here("no-data")


def test_overrides_and_edits_change_only_what_they_name(gnnrun):
    run = gnnrun(f"{TINY} epochs=1 model=gat model.heads=2 layers=3 trainer.patience=9").run
    saved = f"{run}/config.yaml"
    assert values_of(f"{saved} seed=1,2", "seed", "model.heads") == [(1, 2), (2, 2)]
    keys = ("layers", "model.heads", "model.activation", "aggregation", "self_loops", "trainer.patience")
    assert values_of(f"{saved} model=gatv2,sage,mlp trainer=sampled", *keys) == [
        (3, 2, "elu", None, True, 9),
        (3, None, "relu", "mean", True, 9),
        (3, None, "relu", None, None, 9),
    ]
    assert values_of(f"{saved} model=node2vec", "task", "layers") == [("walks", None)]
    assert "an experiment has no effect" in refusal(f"{saved} experiment=depth")

    text = Path(saved).read_text()
    write(saved, text.replace("lr: 0.005", "lr: 1e-3").replace("seed: 0\nsplit_seed", "seed: [3, 4]\nsplit_seed"))
    assert values_of(saved, "lr", "seed") == [(0.001, 3), (0.001, 4)]
    assert "lr=0.001 has no effect" in gnnrun(f"{saved} epochs=0", status=2).err
    naming_code = ["hydra.callbacks.a._target_: a.A", "variants.a: [model._target_=a.A]", "defaults: [a]"]
    for addition in ["mlflow.tracking_uri: sqlite:///a.db", *naming_code]:
        write(saved, text + addition)
        assert "a run's config.yaml cannot set" in refusal(saved)
    write("copy.yaml", text.replace("_choice_: gat", "_choice_: sage"))
    assert "type model=sage" in refusal("copy.yaml")
    write(saved, text[:100])
    assert "is damaged" in refusal(saved)


def test_what_cfg_prints_is_a_config_file(gnnrun):
    line = "experiment=depth variant=concat layers=4 seed=1 'mlflow.tags.a=\\${b}'"
    write("my.yaml", gnnrun(f"{line} --cfg job").out)
    (expected,) = jobs_of(line)
    (job,) = jobs_of("my.yaml")
    assert job.config.with_values({"config_file": None, "config_dirs": []}) == expected.config


def test_runs_of_format_1_are_repeated(gnnrun, monkeypatch):
    with tarfile.open(ROOT / "tests/format1/outputs.tar.xz") as archive:
        index = json.load(archive.extractfile("index.json"))
    shutil.unpack_archive(ROOT / "tests/format1/outputs.tar.xz", "old")
    runs = {name: Path("old", entry["folder"]) for name, entry in index["runs"].items()}
    for run in runs.values():
        for path in (run / "result.json", run / "config.yaml"):
            path.write_text(path.read_text().replace(index["home"], here("old")))
    for name, run in runs.items():
        (job,) = jobs_of(f"{run}/config.yaml --trust")
        elsewhere = {key: getattr(job.config, key) for key in ("config_file", "config_dirs", "data_dir", "output_dir")}
        assert job.config == RunFolder(run).result().config.with_values(elsewhere), name

    again = gnnrun(f"{runs['node_awkward']}/config.yaml output_dir=outputs")
    assert "changed" not in again.err
    found, expected = (pd.read_csv(run / "predictions.csv") for run in (again.run, runs["node_awkward"]))
    pd.testing.assert_frame_equal(found, expected, atol=2e-3)
