"""A search keeps what its config files say: interpolations, variants, axes and MLflow's labels."""

import json
from pathlib import Path

import pandas as pd
import pytest
from config_files import TINY_FILE, here, read, write
from helpers import TINY, result_of

from gnnrun.cli.config.search.space import plan_search
from gnnrun.cli.progress import ConsoleReporter
from gnnrun.errors import InputError
from gnnrun.store.records import Choices, Interval
from gnnrun.store.trials.cells import make_cells
from gnnrun.tracking.mirror import Tracker

pytestmark = pytest.mark.usefixtures("without_plots")
WIDTH = TINY_FILE + "width: 4\nmodel: gat\nmodel.heads: ${width}\n"


@pytest.fixture(autouse=True)
def without_search_plots(monkeypatch):
    monkeypatch.setattr("gnnrun.reports.plots.search._by_data", lambda search: {})


def planned(line):
    parsed = read(line, "tune")
    return plan_search(parsed.overrides, parsed.configs, parsed.text)


def cells(line):
    request = planned(line)
    return make_cells(request.bases, request.space, request.each)


def the_search():
    (folder,) = Path("outputs/searches").iterdir()
    return folder


def configs_of(outcome):
    return [result_of(run)["config"] for run in outcome.runs]


def test_interpolations_follow_in_workers_after_a_stop_and_in_the_recipe(gnnrun, monkeypatch):
    def stop(self, name, row):
        if name == "trial 2":
            raise KeyboardInterrupt

    file = write(
        "my.yaml",
        TINY_FILE + "weight_decay: ${lr}\nsplit_seed: ${seed}\nlr: tag(log,interval(1e-3,1e-1))\n"
        "mlflow: {experiment: paper, run_name: '${oc.env:WHO}-s${seed}', tags: {lr: '${lr}', team: graphs}}",
    )
    with monkeypatch.context() as patch:
        patch.setenv("WHO", "ann")
        patch.setattr(ConsoleReporter, "epoch", stop)
        gnnrun("tune my.yaml trials=3 reruns=2", status=130)
    file.unlink()
    monkeypatch.setenv("WHO", "bob")
    winners = configs_of(gnnrun(f"resume {the_search()} jobs=2"))
    winners += configs_of(gnnrun(f"resume {the_search()} seed=3"))
    trials = pd.read_csv(the_search() / "trials.csv")
    lr = trials.loc[trials["score"].idxmax(), "lr"]
    assert [(config["weight_decay"], config["split_seed"]) for config in winners] == [(lr, 0)] * 3
    tags = {"lr": str(lr), "team": "graphs"}
    labels = [{"experiment": "paper", "run_name": f"ann-s{seed}", "tags": tags} for seed in (1, 2, 3)]
    assert [config["mlflow"] for config in winners] == labels

    connection = Tracker(Path("outputs").resolve(), print).connect("paper")
    runs = connection.client.search_runs([connection.experiment_id], f"tags.`gnnrun.search` = '{the_search().name}'")
    logged = [(run.data.params.get("weight_decay"), run.data.tags.get("lr")) for run in runs]
    assert set(logged) == {(None, None), *((str(lr), str(lr)) for lr in trials["lr"])}

    again = configs_of(gnnrun(f"--config-dir {the_search()} experiment=best"))
    assert [config["mlflow"] for config in again] == labels[:2]


def test_a_stored_search_calls_no_resolver_and_lets_no_class_follow(gnnrun, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "epoch", lambda *arguments: (_ for _ in ()).throw(KeyboardInterrupt))
        gnnrun(f"tune {TINY} epochs=2 lr=0.1,0.01 reruns=2 'mlflow.run_name=s${{seed}}'", status=130)
    path = the_search() / "search.json"
    record = json.loads(path.read_text())
    templates = record["bases"][0]["followers"]["templates"]
    templates["model._target_"] = "mine.Model"
    path.write_text(json.dumps(record))
    assert "damaged" in gnnrun(f"resume {the_search()}", status=2).err

    del templates["model._target_"]
    templates["mlflow.run_name"] = "${oc.env:PATH}"
    path.write_text(json.dumps(record))
    names = {config["mlflow"]["run_name"] for config in configs_of(gnnrun(f"resume {the_search()}"))}
    assert names == {"${oc.env:PATH}"}


def test_a_key_of_the_users_own_is_searched_through_what_reads_it(gnnrun):
    write("my.yaml", WIDTH)
    done = gnnrun("tune my.yaml width=1,2 model=gat,gcn reruns=2 each=model")
    trials = pd.read_csv(the_search() / "trials.csv")
    assert trials["model"].value_counts().to_dict() == {"gat": 2, "gcn": 1}
    best = trials.loc[trials[trials["model"] == "gat"]["score"].idxmax()]
    assert configs_of(done)[0]["model"]["heads"] == best["width"]
    assert "width" not in configs_of(done)[0]
    (cell,) = cells("my.yaml width=1,2")
    assert [cell.job({"width": width}).config.model.options["heads"] for width in "12"] == [1, 2]


def test_each_variant_has_a_search_and_the_recipe_keeps_their_labels(gnnrun):
    variants = "variants: {a: {skip: none}, b: {skip: concat, lr: 0.05}}\nlr: 0.1,0.01\n"
    write("my.yaml", TINY_FILE + variants + "mlflow: {tags: {my kind: '${skip} ${seed}'}}")
    done = gnnrun("tune my.yaml reruns=2")
    trials = pd.read_csv(the_search() / "trials.csv")
    assert sorted(zip(trials["variant"], trials["lr"], strict=True)) == [("a", 0.01), ("a", 0.1), ("b", 0.05)]
    for outcome in (done, gnnrun(f"--config-dir {the_search()} experiment=best")):
        tags = [config["mlflow"]["tags"]["my kind"] for config in configs_of(outcome)]
        assert tags == ["none 1", "none 2", "concat 1", "concat 2"]


def test_an_experiments_axes_are_kept_and_its_seeds_give_way():
    write("experiment/e.yaml", "model: [gcn, sage]\ndataset: [sbm, ba_shapes]\nlayers: 2,3\nseed: range(3,6)")
    line = "--config-dir . experiment=e lr=0.1,0.01"
    assert [cell.label for cell in cells(line)] == ["dataset=sbm", "dataset=ba_shapes"]
    axes = {key: axis.choices for key, axis in cells(line)[0].axes.items()}
    assert axes == {"model": ["gcn", "sage"], "layers": ["2", "3"], "lr": ["0.1", "0.01"]}
    assert len(cells(f"{line} each=model,layers")) == 8
    request = planned(line)
    assert {base.config.seed for base in request.bases} == {3}
    assert "trials use seed 3" in request.notes[0]


def test_the_axes_of_a_file_are_the_space():
    write("my.yaml", "lr: tag(log,interval(1e-3,1e-1))\nmodel: [gcn, sage]\nhidden: [8, 16]\ntrials: 7\neach: [model]")
    request = planned("my.yaml hidden=4 layers=2,3 reruns=2")
    assert request.space == {"lr": Interval(low=1e-3, high=0.1, log=True), "layers": Choices(choices=[2, 3])}
    assert (request.each, request.trials, request.reruns) == (("model",), 7, 2)


def test_searched_paths_are_absolute_and_searched_interpolations_follow():
    (cell,) = cells("dataset=csv dataset.edges=choice(a.csv,b.csv) lr=0.1,0.2 'weight_decay=0,${lr}'")
    config = cell.job({"dataset.edges": "b.csv", "lr": "0.2", "weight_decay": "${lr}"}).config
    assert (config.dataset.options["edges"], config.weight_decay) == (here("b.csv"), 0.2)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("rates: {a: 0.1, b: 0.2}\nsize: a\nlr: ${rates.${size}}", "size=a,b", "cannot be looked up"),
        ("rates: {a: 0.1}\nsize: a\nlr: ${oc.select:rates.${size},0.3}", "size=b,a", "lr cannot be looked up"),
        ("split_seed: ${hidden}", "hidden=4,8", "split_seed follows hidden"),
        ("seed: ${hidden}", "hidden=4,8", "seed follows hidden"),
        ("output_dir: out${hidden}", "hidden=4,8", "output_dir follows hidden"),
        ("note: a\nmlflow.tags.note: ${note}", "note=a,b", "no option of these jobs reads it"),
        ("variants: {a: [], b: [lr=0.1]}\nlr: interval(0,1)", "", "the same for every variant"),
        ("seed: range(3)", "lr=0.1,0.2", "line 1: seed cannot be searched"),
    ],
)
def test_what_a_search_cannot_keep_is_refused(text, line, message):
    write("my.yaml", text)
    with pytest.raises(InputError, match=message):
        planned(f"my.yaml {line}")


def test_a_searchs_file_can_be_previewed_and_checked(gnnrun):
    write("my.yaml", TINY_FILE + "lr: interval(0.01,0.1)\nweight_decay: ${lr}\nmodel: gcn,mlp\neach: model\ntrials: 3")
    assert gnnrun("tune my.yaml --cfg job").out.splitlines()[:4] == [
        "# A search of 2 cells, with up to 3 trials and 5 reruns in each.",
        "# 1 (model=gcn): lr=interval(0.01,0.1)",
        "# 2 (model=mlp): lr=interval(0.01,0.1)",
        "# Follows: weight_decay=${lr}",
    ]
    assert "would start up to 6 trials, and then 10 runs" in gnnrun("check my.yaml").out
    assert "less than 1" in gnnrun(f"check {TINY} 'dropout=tag(log,interval(0.1,1.5))'", status=2).err
    for line in ("my.yaml --cfg job", "my.yaml", "trials=3"):
        assert "an option of `gnnrun tune`" in gnnrun(line, status=2).err
    assert not Path("outputs/searches").exists()
