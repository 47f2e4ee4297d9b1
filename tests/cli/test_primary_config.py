"""A user's own primary config: how it is named, how it chooses and sweeps, and where its paths start."""

import shutil
from pathlib import Path

import pytest
import sample_files
from config_files import TINY_FILE, here, jobs_of, refusal, values_of, write
from helpers import CONFIGS, TINY, result_of

import gnnrun as package
from gnnrun.cli.config.files.catalogue import BUILT_IN
from gnnrun.cli.config.planning import plan_jobs

NO_OPTIONS = {"config_file": None, "config_dirs": []}


def same_as_typed(line, typed):
    """Whether the two make the same configs, apart from the record of which files were used."""
    return [job.config.with_values(NO_OPTIONS) for job in jobs_of(line)] == [
        job.config for job in plan_jobs(typed.split(), CONFIGS)
    ]


@pytest.mark.parametrize(
    "choosing",
    [
        "dataset: mutag\nmodel: gat\nmodel.heads: 4",
        "model: {_choice_: gat, heads: 4}\ndataset: {_choice_: mutag}",
        "defaults: [dataset: mutag, model: gat]\nmodel: {heads: 4}",
        "defaults: [config, override model: gat, override /dataset: mutag, _self_]\nmodel: {heads: 4}",
        "defaults: [_self_, /model: gat, dataset: mutag, experiment: null]\nmodel: {heads: 4}",
        "defaults: [/config, model/gat, dataset/mutag.yaml, optional split: none]\nmodel: {heads: 4}",
        "# @package _global_\ndefaults: [base]\nmodel: gat\nmodel.heads: 4",
    ],
)
def test_each_way_to_choose_gives_what_typing_does(choosing):
    write("base.yaml", "dataset: mutag\nmodel: sage\nlayers: 9")
    write("my.yaml", f"{choosing}\nlayers: 4\nlr: 1e-3")
    assert same_as_typed("my.yaml", "dataset=mutag model=gat model.heads=4 layers=4 lr=1e-3")


@pytest.mark.parametrize(
    "line",
    [
        "conf/config.yaml",
        "seed=0 conf/other.yml",
        "--config-path conf",
        "-cp conf -cn other",
        "--config-name=conf/other.yml",
        "--config-dir conf",
        "--config-dir conf --config-name other",
        "hydra.searchpath=[file://conf]",
    ],
)
def test_each_way_to_name_the_file(line):
    write("conf/config.yaml", "layers: 5")
    write("conf/other.yml", "defaults: [config]\nhidden: 7")
    assert values_of(line, "layers", "hidden") == [(5, 7 if "other" in line else 16)]


def test_a_config_yaml_in_the_working_directory_is_not_read_unasked():
    write("config.yaml", "layers: 5")
    assert values_of("", "layers") == [2]


def test_the_command_line_wins_and_takes_the_options_of_a_choice_with_it():
    write("my.yaml", "model: gat\nmodel.heads: 4\nlayers: 4\ntrainer: full\ntrainer.patience: 7")
    found = values_of("my.yaml model=gcn,gatv2 layers=3 trainer=sampled", "model.heads", "layers", "trainer.patience")
    assert found == [(None, 3, 7), (4, 3, 7)]


def test_the_file_wins_over_its_own_experiment_and_a_typed_one_wins_over_the_file():
    write("my.yaml", "experiment: depth\nvariant: concat\ndataset: texas\nhidden: 8\nseed: 5")
    found = values_of("my.yaml", "layers", "dataset", "hidden", "seed", "skip")
    assert found == [(layers, "texas", 8, 5, "concat") for layers in (2, 4, 8, 16, 32)]
    write("my.yaml", "experiment: depth\ndataset: texas\nhidden: 8\nlr: 0.5")
    assert values_of("my.yaml experiment=null", "experiment", "layers") == [(None, 2)]
    typed = values_of("my.yaml experiment=depth variant=plain layers=2 seed=0", "dataset", "hidden", "lr")
    assert typed == [("cora", 32, 0.5)]


def test_with_self_first_the_users_own_groups_win():
    write("model/mine.yaml", "# @package _global_\ndefaults: [gcn]\nlr: 0.3")
    write("my.yaml", "defaults: [_self_, model: mine]\nlr: 0.2\nlayers: 4")
    assert values_of("my.yaml", "lr", "layers") == [(0.3, 4)]
    write("my.yaml", "defaults: [model: mine, _self_]\nlr: 0.2")
    assert values_of("my.yaml", "lr") == [0.2]


def test_a_copy_of_the_built_in_folder_counts_for_what_was_changed():
    shutil.copytree(BUILT_IN, "conf")
    write("conf/config.yaml", (BUILT_IN / "config.yaml").read_text().replace("epochs: 200", "epochs: 7"))
    assert same_as_typed("-cd conf dataset=mutag", "dataset=mutag epochs=7")


@pytest.mark.parametrize(
    "sweeping",
    [
        "hydra: {sweeper: {params: {model: 'gcn,gat', seed: range(2), trainer.patience: '3,4'}}}",
        "hydra.sweeper.params:\n  model: [gcn, gat]\n  seed: [0, 1]\n  trainer:\n    patience: 3,4",
        "model: [gcn, gat]\nseed: range(2)\ntrainer:\n  patience: 3,4",
    ],
)
def test_each_way_to_sweep(sweeping):
    write("my.yaml", sweeping)
    assert same_as_typed("my.yaml", "model=gcn,gat seed=0,1 trainer.patience=3,4")
    assert jobs_of("my.yaml seed=7")[-1].overrides == ("model=gat", "seed=7", "trainer.patience=4")


def test_variants_are_lists_or_mappings_and_may_stand_for_options():
    write("my.yaml", "variants:\n  plain:\n  deep: [layers=8]\n  wide: {model: gat, hidden: 32}")
    assert values_of("my.yaml", "variant", "layers", "hidden") == [("plain", 2, 16), ("deep", 8, 16), ("wide", 2, 32)]
    write("my.yaml", "variants:\n  model=gcn lr=0.1: [lr=0.1]\n  model=gat lr=0.2: [model=gat, lr=0.2]")
    assert [job.swept for job in jobs_of("my.yaml")] == [{"model": "gcn", "lr": "0.1"}, {"model": "gat", "lr": "0.2"}]


def test_a_group_of_the_users_own_can_be_chosen_swept_and_referred_to():
    write("conf/size/small.yaml", "width: 8")
    write("conf/size/large.yaml", "width: 128")
    write("conf/debug/quick.yaml", "# @package _global_\nepochs: 1")
    write("conf/config.yaml", "defaults: [size: small]\nhidden: ${size.width}")
    assert values_of("-cp conf", "hidden") == [8]
    assert values_of("-cp conf size.width=9", "hidden") == [9]
    assert values_of("-cp conf size=small,large +debug=quick", "hidden", "epochs") == [(8, 1), (128, 1)]


def test_an_experiment_file_may_choose_plainly_and_be_run_directly():
    write("mine/experiment/base.yaml", "hidden: 7")
    write("mine/experiment/web.yaml", "# Pages.\n# @package _global_\ndefaults: [base]\ndataset: texas\nmodel: sage")
    for line in ("-cd mine experiment=web", "mine/experiment/web.yaml"):
        assert values_of(line, "dataset", "model", "hidden") == [("texas", "sage", 7)]


def test_a_folder_that_is_called_experiment_keeps_its_own_groups():
    write("experiment/model/mine.yaml", "# @package _global_\ndefaults: [gcn]\nlayers: 6")
    write("experiment/my.yaml", "defaults: [model: mine]")
    assert values_of("experiment/my.yaml", "layers") == [6]


def test_paths_start_at_the_file_that_sets_them():
    write("shared/base.yaml", "dataset.graphs: g.csv")
    write(
        "study/my.yaml",
        """
        defaults: [base]
        dataset: {_choice_: csv, nodes: "${data_dir}/n.csv"}
        data_dir: ../data
        output_dir: results
        hydra:
          searchpath: [../shared]
          sweeper:
            params:
              dataset.edges: a.csv,é/b.csv
        """,
    )
    keys = ("data_dir", "output_dir", "dataset.nodes", "dataset.graphs", "dataset.edges")
    expected = ("data", "study/results", "data/n.csv", "shared/g.csv", "study/é/b.csv")
    assert values_of("study/my.yaml", *keys)[1] == tuple(map(here, expected))
    assert jobs_of("study/my.yaml")[0].overrides == (f"dataset.edges={here('study/a.csv')}",)
    typed = values_of("study/my.yaml data_dir=d dataset.edges=e.csv", "dataset.nodes", "dataset.edges")
    assert typed == [(here("d/n.csv"), here("e.csv"))]


def test_a_path_in_a_config_dir_starts_at_the_working_directory_if_the_file_is_there():
    write("mine/experiment/own.yaml", "dataset: {_choice_: csv, nodes: n.csv, edges: e.csv}\noutput_dir: out")
    for name in ("n.csv", "mine/n.csv", "mine/e.csv", "mine/out/.keep"):
        write(name, "")
    found = values_of("-cd mine experiment=own", "dataset.nodes", "dataset.edges", "output_dir")
    assert found == [(here("n.csv"), here("mine/e.csv"), here("out"))]


def test_names_are_read_as_written_and_numbers_as_numbers():
    write(
        "my.yaml",
        """
        dataset:
          _choice_: csv
          label: 2024
          id: no
          features: [1.10, off, 2024-01-02, 010]
          ignore: a, b
          missing: [NA, -999, no]
          header: no
        task: {positive: yes}
        lr: 1e-3
        weight_decay: 5E-4
        mlflow: {run_name: 007, tags: {version: 1.10, on: off, time: 12:30}}
        """,
    )
    (job,) = jobs_of("my.yaml")
    options = {key: job.config.dataset.options[key] for key in ("label", "id", "features", "ignore", "missing")}
    assert options == {
        "label": "2024",
        "id": "no",
        "features": ["1.10", "off", "2024-01-02", "010"],
        "ignore": ["a", "b"],
        "missing": ["NA", -999, "no"],
    }
    assert job.config.dataset.options["header"] is False
    assert (job.config.task.options["positive"], job.config.lr, job.config.weight_decay) == ("yes", 0.001, 0.0005)
    assert (job.config.mlflow.run_name, job.config.mlflow.tags) == (
        "007",
        {"version": "1.10", "on": "off", "time": "12:30"},
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_from_windows_are_read(encoding):
    write("model/mine.yaml", "").write_bytes("# @package _global_\r\ndefaults: [gcn]\r\nlayers: 6".encode(encoding))
    Path("my.yaml").write_bytes("model: mine\r\n".encode(encoding))
    assert values_of("my.yaml", "layers") == [6]


def test_anchors_and_an_empty_file_are_read():
    write("my.yaml", "variants:\n  a: &deep {layers: 8, hidden: 4}\n  b: {<<: *deep, hidden: 5}\nmodel:\nhydra:")
    assert values_of("my.yaml", "layers", "hidden") == [(8, 4), (8, 5)]
    write("my.yaml", "# Nothing yet.")
    assert same_as_typed("my.yaml", "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed: 1\nlayer: 3", "my.yaml, line 2: layer is not an option. Did you mean layers?"),
        ("patience: 3", "Did you mean trainer.patience?"),
        ("mlflow: {experimnet: a}", "Did you mean mlflow.experiment?"),
        ("mlflow: local", "mlflow must have options under it"),
        ("model: gnc", "my.yaml, line 1: There is no model called gnc. Did you mean gcn?"),
        ("model: {heads: 2}", "line 1: model.heads is not an option with model=gcn"),
        ("model: {name: gat}", "write `_choice_: gat`"),
        ("model: gat\nmodel:\n  heads: 4", "line 2: model is set twice. Beside `model: NAME`"),
        ("trainer.clip: 1\ntrainer: {clip: 2}", "trainer.clip is set twice"),
        ("defaults: [model: gat]\nmodel: gcn", "model is chosen twice"),
        ("model: ${oc.env:MODEL}", "takes no interpolation"),
        ("trainer:\n\tclip: 1", "line 2: YAML takes no tab here"),
        ("layers: 2\n  hidden: 3", "line 2: this is not valid YAML"),
        ("layers: 2\n---\nlayers: 3", "one document"),
        ("layers=2", "`key: value`"),
        ("seed: !!python/name:os.getcwd", "not valid YAML"),
        ("defaults: {model: gat}", "defaults must be a list"),
        ("defaults: [base]", "there is no base.yaml"),
        ("defaults: [my]", "includes itself"),
        ("defaults: [modle: gat]", "In 'my.yaml': Could not find 'modle/gat'"),
        ("defaults: [model: [gcn, gat]]", "To sweep it"),
        ("defaults:\n- model: ???", "You must specify 'model'"),
        ("seed: ???", "line 1: seed: Missing mandatory value"),
        ("seed: ${sead}", "line 1: seed: Interpolation key 'sead' not found"),
        ("seed: ${oc.env:NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE"),
        ("seed: ${lr", "seed"),
        ("seed: [1, 1]", "line 1: seed=choice(1,1) repeats a value"),
        ("hydra.sweeper.params: {layer: '2,4'}", "line 1: layer is not an option"),
        ("variants: {a: [jobs=2]}", "holds for the whole command"),
        ("variants: [a, b]", "must have a name for each"),
        ("variant: deep", "no variant deep"),
        ("seed: [1, 2]\noutput_dir: out/${seed}", "output_dir differs between jobs"),
        ("trials: 5", "an option of `gnnrun tune`"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(text, message):
    write("my.yaml", text)
    assert message in refusal("my.yaml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nope.yaml", "There is no config file nope.yaml"),
        ("-cn nope", "There is no nope.yaml"),
        ("a/config.yaml b/config.yaml", "Give one config file"),
        ("-cd a -cd b", "several primary configs"),
        ("./a", "give a/config.yaml"),
    ],
)
def test_a_file_that_is_not_named_clearly_is_refused(line, message):
    write("a/config.yaml", "")
    write("b/config.yaml", "")
    assert message in refusal(line)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("layers: 1\nhidden: 8", "hidden=8 has no effect"),
        ("model: node2vec\ntask: node", "task=walks"),
    ],
)
def test_an_option_without_effect_is_refused_as_if_typed(gnnrun, text, message):
    write("my.yaml", TINY_FILE + text)
    assert message in gnnrun("my.yaml", status=2).err


def test_a_file_trains_from_anywhere_with_the_module_and_data_beside_it(gnnrun, without_plots):
    typed = gnnrun(f"{sample_files.network()} model=gcn epochs=3 lr=0.05")
    write("study/nets.py", "from gnnrun.models.encoders.convolution.gcn import GCN\n\nclass Mine(GCN):\n    pass")
    write("study/model/mine.yaml", "# @package _global_\ndefaults: [gcn]\nmodel: {_target_: nets.Mine}")
    write("study/my.yaml", "model: mine\ndataset: {_choice_: csv, nodes: nodes.csv, edges: edges.csv, label: topic}")
    for name in ("nodes.csv", "edges.csv"):
        shutil.move(name, "study")
    assert "1 run would start" in gnnrun("check study/my.yaml").out
    done = gnnrun("study/my.yaml epochs=3 lr=0.05")
    assert (done.run / "predictions.csv").read_text() == (typed.run / "predictions.csv").read_text()
    assert (done.run / ".hydra/overrides.yaml").read_text() == "- epochs=3\n- lr=0.05\n"
    assert done.result["config"]["config_file"] == here("study/my.yaml")


def test_a_file_starts_from_the_encoder_of_a_run(gnnrun, without_plots):
    source = gnnrun(f"{TINY} epochs=1 model=sage hidden=8").run
    write("study/my.yaml", f"init_from: ../{source}")
    assert values_of("study/my.yaml", "model", "hidden", "init_from") == [("sage", 8, here(source))]


def test_python_takes_a_file_or_its_name(gnnrun, without_plots):
    path = write("conf/my.yaml", TINY_FILE + "layers: 3")
    for results in (package.run(path, quiet=True), package.run(config_path="conf", config_name="my", quiet=True)):
        assert result_of(Path(results.runs[0]["folder"]))["config"]["layers"] == 3
