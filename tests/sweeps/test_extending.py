"""`gnnrun resume SWEEP key=values`: a sweep that has grown is the sweep that one command would have made."""

import hashlib
import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from helpers import ROOT, TINY, edit, mlflow_runs, result_of

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.store.folders import SearchFolder, SweepFolder

QUICK = f"{TINY} epochs=2"
TABLES = "dataset=csv dataset.nodes=nodes.csv dataset.edges=edges.csv dataset.label=topic epochs=2"
MODEL = """
from gnnrun.models.encoders.baselines.mlp import MLP
from pathlib import Path

Path("imported").touch()


class Mine(MLP):
    def forward(self, graph):
        encoded = super().forward(graph)
        return encoded._replace(output={scale} * encoded.output)
"""


@pytest.fixture(autouse=True)
def no_plots(without_plots, monkeypatch):
    monkeypatch.setattr("gnnrun.reports.report.draw_sweep", lambda *arguments: [])


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def contents(runs):
    files = (path for run in runs for path in run.rglob("*") if path.is_file() and path.name != ".lock")
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in files}


def plan_of(sweep):
    return SweepFolder(Path(sweep).resolve()).plan()


def results_by_label(sweep):
    """What each job was and how it trained, by its swept values."""
    results = {}
    for planned in plan_of(sweep):
        config = planned.job.config.to_plain() | {"init_from": planned.job.config.init_from is not None}
        results[frozenset(planned.job.swept.items())] = (config, (planned.run.path / "history.csv").read_text())
    return results


def configs_of(outcome):
    return [result_of(run)["config"] for run in outcome.runs]


@pytest.mark.parametrize(
    ("first", "more", "num_added"),
    [
        ("model=gcn,mlp seed=0", "seed=0,1 model=gcn,sage,mlp", 4),
        ("seed=0,1", "lr=1e-2,0.1", 2),
        ("seed=0,1 'dataset.graph_seed=${seed}'", "seed=0,1,2", 1),
        ("split=kfold split.folds=2", "split.folds=2,3", 3),
        ("split=kfold split.folds=2 split.fold=0", "split.fold=all", 1),
        ("", "model=gcn,gat", 1),
    ],
)
def test_a_sweep_grows_into_what_one_command_gives(gnnrun, first, more, num_added):
    begun = gnnrun(f"{QUICK} {first}")
    before = contents(begun.runs)
    folder = begun.sweep if len(begun.runs) > 1 else begun.run
    added = gnnrun(f"resume {folder} {more}")
    assert len(added.runs) == num_added
    assert contents(begun.runs) == before
    assert not gnnrun(f"resume {folder} {more}").runs
    assert len(list(Path("outputs/sweeps").iterdir())) == 1
    for run in added.runs:
        assert result_of(run)["command"].startswith(f"gnnrun resume {folder}")

    words = {word.partition("=")[0]: word for word in f"{first} {more}".split()}
    whole = gnnrun(f"{QUICK} {' '.join(words.values())}")
    assert results_by_label(added.sweep) == results_by_label(whole.sweep)


def test_values_that_are_left_out_stay_in_the_table_and_mlflow_learns_the_new_axis(gnnrun):
    sweep = gnnrun(f"{QUICK} seed=0,1 mlflow.tags.team=graphs 'mlflow.run_name=run${{seed}}'").sweep
    gnnrun(f"resume {sweep} model=mlp seed=0,2")
    assert len(gnnrun(f"resume {sweep} seed=3").runs) == 2
    assert pd.read_csv(sweep / "summary.csv")[["model", "runs"]].values.tolist() == [["gcn", 3], ["mlp", 3]]
    _, runs = mlflow_runs()
    assert [run.data.tags["gnnrun.setting"][6:] for run in runs] == ["gcn", "gcn", "mlp", "mlp", "gcn", "mlp"]
    assert [run.info.run_name for run in runs] == ["run0", "run1", "run0", "run2", "run3", "run3"]
    assert {run.data.tags["team"] for run in runs} == {"graphs"}


def test_an_option_of_one_model_stays_with_it(gnnrun):
    sweep = gnnrun(f"{QUICK} model=gat model.heads=2,4").sweep
    assert len(gnnrun(f"resume {sweep} model=gcn").runs) == 1
    added = gnnrun(f"resume {sweep} model=gcn,gat seed=1")
    assert [config["model"].get("heads") for config in configs_of(added)] == [None, 2, 4]


def test_an_option_that_only_the_added_model_has_is_shown_and_its_default_can_follow(gnnrun):
    sweep = gnnrun(f"{QUICK} model=gcn,mlp").sweep
    assert gnnrun(f"resume {sweep} model=gat model.heads=2").result["swept"] == {"model": "gat", "model.heads": "2"}
    assert gnnrun(f"resume {sweep} model=gat").result["swept"] == {"model": "gat", "model.heads": "8"}
    assert not gnnrun(f"resume {sweep} model=gat").runs
    assert pd.read_csv(sweep / "summary.csv")["model.heads"].dropna().tolist() == [2, 8]


@pytest.mark.parametrize(
    ("today", "more", "widths"), [(4, "2", ["4", "2"]), (8, "2,4", ["4", "2"]), (8, "2", [None, "2"])]
)
def test_old_runs_show_their_value_of_a_key_that_only_serves_interpolations(gnnrun, today, more, widths):
    text = "width: {}\nmodel: gat\nmodel.heads: ${{width}}\n"
    write("c.yaml", text.format(4))
    run = gnnrun(f"c.yaml {QUICK}").run
    write("c.yaml", text.format(today))
    plan = plan_of(gnnrun(f"resume {run} width={more}").sweep)
    assert [planned.job.swept.get("width") for planned in plan] == widths
    assert [planned.job.config.model.options["heads"] for planned in plan] == [4, 2]


def test_refit_holds_for_new_runs_and_trains_none_twice(gnnrun):
    sweep = gnnrun(f"{QUICK} model=gcn,mlp seed=0").sweep
    assert "RUN/config.yaml refit=true" in gnnrun(f"resume {sweep} model=gcn refit=true", status=2).err
    gnnrun(f"resume {sweep} model=gcn seed=0,1 refit=true")
    gnnrun(f"resume {sweep} 'seed=range(2)'")
    found = [(planned.job.name, planned.job.config.refit) for planned in plan_of(sweep)]
    assert found == [("gcn seed=0", False), ("mlp seed=0", False), ("gcn seed=1", True), ("mlp seed=1", False)]


def test_a_run_of_a_sweep_stands_for_its_setting(gnnrun):
    begun = gnnrun(f"{QUICK} layers=2,3")
    added = gnnrun(f"resume {begun.runs[1]} seed=0,1")
    assert (added.result["swept"], added.sweep) == ({"layers": "3", "seed": "1"}, begun.sweep)


def test_from_another_folder_after_a_move_and_not_on_changed_data(gnnrun, monkeypatch):
    sample_files.network()
    name = gnnrun(f"{TABLES} seed=0,1").sweep.name
    home = Path.cwd()
    Path("elsewhere").mkdir()
    shutil.move("outputs", "elsewhere/outputs")
    monkeypatch.chdir("elsewhere")
    (config,) = configs_of(gnnrun(f"resume {name} model=sage seed=0"))
    assert (config["dataset"]["nodes"], config["output_dir"]) == (
        str(home / "nodes.csv"),
        str(Path("outputs").resolve()),
    )
    assert not (home / "outputs").exists()

    plan = Path("outputs/sweeps", name, "sweep.json").read_text()
    edit(home / "edges.csv", lambda table: table[1:])
    assert "data has changed" in gnnrun(f"resume {name} seed=5", status=2).err
    assert Path("outputs/sweeps", name, "sweep.json").read_text() == plan


def test_new_jobs_keep_what_the_config_files_said_then(gnnrun):
    write("mine/my.yaml", "dataset: sbm\nepochs: 2\nlr: 0.05\nsplit_seed: ${seed}\nseed: 0\n")
    sweep = gnnrun("mine/my.yaml dataset.size=120 seed=0,1").sweep
    write("mine/my.yaml", "dataset: sbm\nepochs: 7\nlr: 0.2\nsplit_seed: ${seed}\nmodel: mlp\n")
    added = gnnrun(f"resume {sweep} seed=2 model=gcn,sage")
    found = [(config["epochs"], config["lr"], config["split_seed"], config["hidden"]) for config in configs_of(added)]
    assert found == [(2, 0.05, 2, 16), (2, 0.05, 2, 64)]
    assert "keep epochs=2, lr=0.05" in added.out

    shutil.rmtree("mine")
    assert "--config-dir" in gnnrun(f"resume {sweep} model=gat", status=2).err
    added = gnnrun(f"resume {sweep} seed=3")
    assert [(config["seed"], config["lr"]) for config in configs_of(added)] == [(3, 0.05), (3, 0.05)]
    assert "cannot be read" in added.err


def test_a_config_group_of_the_users_own_becomes_an_axis(gnnrun):
    write("mine/size/small.yaml", "# @package _global_\nhidden: 8\n")
    write("mine/size/large.yaml", "# @package _global_\nhidden: 32\n")
    write("mine/my.yaml", "defaults: [{size: small}, _self_]\n")
    run = gnnrun(f"mine/my.yaml {QUICK} output_dir=outputs").run
    added = gnnrun(f"resume {run} size=large,small")
    found = [(planned.job.swept, planned.job.config.hidden) for planned in plan_of(added.sweep)]
    assert found == [({"size": "small"}, 8), ({"size": "large"}, 32)]


def test_a_new_seed_of_a_variant_starts_from_its_own_source(gnnrun):
    write(
        "mine/experiment/two.yaml",
        "# @package _global_\nvariants:\n  first: [task=contrast]\n  second: [\"init_from='variant:first'\"]\n"
        "  third: [\"init_from='variant:first'\", freeze=true]\n",
    )
    line = f"--config-dir mine {QUICK} experiment=two hidden=8"
    sweep = gnnrun(f"{line} variant=first,second").sweep
    assert "Add it to variant=" in gnnrun(f"resume {sweep} variant=second seed=1", status=2).err
    gnnrun(f"resume {sweep} seed=0,1")
    gnnrun(f"resume {sweep} variant=third")
    assert results_by_label(sweep) == results_by_label(gnnrun(f"{line} seed=0,1").sweep)


def test_new_jobs_use_the_sweeps_copy_of_own_code_and_only_with_trust(gnnrun):
    write("mine/my_model.py", MODEL.format(scale=1))
    write("mine/model/mine.yaml", "# @package _global_\nmodel: {_target_: my_model.Mine}\nlayers: 2\nhidden: 8\n")
    line = f"--config-dir mine {QUICK}"
    expected = results_by_label(gnnrun(f"{line} model=gcn,mine seed=0,1").sweep)
    sweep = gnnrun(f"{line} model=gcn seed=0").run
    Path("imported").unlink()
    assert "--trust" in gnnrun(f"resume {sweep} model=mine", status=2).err
    assert not Path("imported").exists()
    sweep = gnnrun(f"resume {sweep} model=mine --config-dir mine").sweep

    write("mine/my_model.py", MODEL.format(scale=5))
    assert "--trust" in gnnrun(f"resume {sweep} seed=1", status=2).err
    gnnrun(f"resume {sweep} seed=1 --trust")
    assert results_by_label(sweep) == expected


def test_a_strangers_overrides_and_files_run_no_code_and_choose_no_store(gnnrun):
    sweep = gnnrun(f"{QUICK} seed=0,1").sweep
    write("theirs/my_model.py", MODEL.format(scale=1))
    write(
        "theirs/config.yaml",
        "mlflow: {tracking_uri: 'sqlite:///theirs.db'}\nhydra: {callbacks: {theirs: {_target_: my_model.Mine}}}\n",
    )
    record = json.loads((sweep / "sweep.json").read_text())
    lines = ["model._target_=my_model.Mine", "mlflow.tracking_uri=sqlite:///theirs.db", "hydra.searchpath=[theirs]"]
    record["command"] += " --config-dir theirs " + " ".join(lines)
    for job in record["jobs"]:
        job["overrides"] += lines
        job["config"]["config_dirs"] = [str(Path("theirs").resolve())]
        job["config"]["config_file"] = str(Path("theirs/config.yaml").resolve())
        job["config"]["output_dir"] = str(Path("theirs").resolve())
    (sweep / "sweep.json").write_text(json.dumps(record))
    assert len(gnnrun(f"resume {sweep} seed=2 model=gcn,sage").runs) == 2
    assert not Path("imported").exists()
    assert sorted(path.name for path in Path("theirs").iterdir()) == ["config.yaml", "my_model.py"]
    assert not Path("theirs.db").exists()


def test_a_format_1_sweep_keeps_its_defaults(gnnrun):
    with tarfile.open(ROOT / "tests/format1/outputs.tar.xz") as archive:
        index = json.load(archive.extractfile("index.json"))
        run = index["runs"]["node"]["folder"]
        stamp = Path(index["sweep"]).name[:20]
        wanted = ("data/network", run, index["sweep"], f"outputs/runs/{stamp}")
        archive.extractall(members=[member for member in archive if member.name.startswith(wanted)], filter="data")
    for path in Path("outputs").rglob("*.json"):
        path.write_text(path.read_text().replace(index["home"], str(Path.cwd())))
    before = contents(list(Path("outputs/runs").iterdir()))

    added = gnnrun(f"resume {index['sweep']} seed=1 layers=2 model=gcn,gat")
    alone = gnnrun(f"resume {run} model=gat")
    for config in configs_of(added) + configs_of(alone):
        assert (config["split"]["repeats"], config["dataset"]["row_order"]) == ("apart", "file")
        assert (config["epochs"], config["lr"]) == (3, 0.005)
    assert [config["hidden"] for config in configs_of(added) + configs_of(alone)] == [64, 8]  # The run was given 8.
    assert added.result["data_fingerprint"] == plan_of(index["sweep"])[0].fingerprint
    assert before.items() <= contents(list(Path("outputs/runs").iterdir())).items()


def test_the_winner_of_a_search_takes_more_seeds_on_its_own_split(gnnrun):
    found = configs_of(gnnrun(f"tune {QUICK} lr=0.01,0.1 reruns=2"))[0]
    (search,) = Path("outputs/searches").iterdir()
    assert configs_of(gnnrun(f"resume {search} seed=1,2,3")) == [found | {"seed": 3}]
    winner = SearchFolder(search).winner()
    winner.write_record(winner.record().model_copy(update={"command": "python -m gnnrun"}))
    assert "seed of the search's trials" in gnnrun(f"resume {winner.runs()[0].path} seed=0", status=2).err
    assert "only more seeds" in gnnrun(f"resume {search} split_seed=1", status=2).err
    assert "start a new one" in gnnrun(f"resume {search} trials=9", status=2).err


def test_a_format_1_winner_knows_the_seed_of_its_trials():
    with tarfile.open(ROOT / "tests/format1/outputs.tar.xz") as archive:
        archive.extractall(members=[member for member in archive if member.name.endswith("/sweep.json")], filter="data")
    records = [SweepFolder(path).record() for path in sorted(Path("outputs/sweeps").iterdir())]
    assert [record.trial_seeds for record in records] == [(), (), (0,)]


def test_a_stopped_extension_is_resumed_and_no_second_process_gets_in(gnnrun, monkeypatch):
    sweep = gnnrun(f"{QUICK} seed=0,1").sweep
    with SweepFolder(sweep).claim():
        assert "another process" in gnnrun(f"resume {sweep} seed=2", status=2).err

    def stop(self, name, epochs):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "run_started", stop)
        gnnrun("resume seed=2,3", status=130)
    gnnrun("resume")
    assert pd.read_csv(sweep / "summary.csv")["runs"].tolist() == [4]


def test_the_store_that_is_typed_gets_the_runs_and_is_not_saved(gnnrun, empty_store):
    sweep = gnnrun(f"{QUICK} seed=0,1").sweep
    Path("other").mkdir()
    Path("other/mlflow.db").write_bytes(empty_store)
    gnnrun(f"resume {sweep} seed=2 mlflow.tracking_uri=sqlite:///{Path('other/mlflow.db').resolve()}")
    assert (len(mlflow_runs("other")[1]), len(mlflow_runs()[1])) == (3, 2)
    assert not any("tracking_uri" in line for planned in plan_of(sweep) for line in planned.job.overrides)


def test_a_bad_extension_changes_nothing(gnnrun):
    sweep = gnnrun(f"{QUICK} layers=1 seed=0,1").sweep
    plan = (sweep / "sweep.json").read_text()
    for more, message in [
        ("sede=3", "Did you mean seed?"),
        ("model=gnc", "Did you mean gcn?"),
        ("seed=x", "seed"),
        ("hidden=8", "has no effect"),
        ("device=cpu", "only for new jobs"),
        ("'lr=interval(0,1)'", "gnnrun tune"),
        ("'seed=range(20000)'", "limit"),
        ("seed=2 mlflow.experiment=choice(a,b)", "takes one value"),
        ("seed=2 hydra.job.name=x", "no effect"),
        ("~dropout", "cannot extend"),
        ("other", "one folder"),
    ]:
        assert message in gnnrun(f"resume {sweep} {more}", status=2).err
    assert (sweep / "sweep.json").read_text() == plan
