"""What is set under `hydra`, in a file or on the command line, takes effect or is refused. `--cfg` shows it."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
import yaml
from config_files import TINY_FILE, here, jobs_of, read, refusal, values_of, write
from doc_pages import File, page_text, shown_block, steps_of
from helpers import CONFIGS, result_of

from gnnrun.cli.config.marks import KnownMarks, Marks
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.runs.options.components import Component
from gnnrun.store.spelling import GROUPS

RECORDER = """
import json, logging, os
from pathlib import Path

from hydra.experimental.callback import Callback


class Recorder(Callback):
    def __init__(self, file):
        self.file = file

    def note(self, *words):
        with open(self.file, "a") as file:
            print(json.dumps([*words, os.getpid()]), file=file)

    def on_run_start(self, config, **kwargs):
        logging.getLogger(__name__).info("Off we go")
        raise ValueError("no luck")

    def on_multirun_start(self, config, **kwargs):
        self.note("start")

    def on_job_start(self, config, **kwargs):
        self.note("job", config.hydra.job.num, config.seed, os.environ["COLOUR"])

    def on_job_end(self, config, job_return, **kwargs):
        Path(config.hydra.runtime.output_dir, "score.txt").write_text(str(job_return.return_value["test/accuracy"]))

    def on_multirun_end(self, config, **kwargs):
        self.note("end", Path(config.hydra.sweep.dir, "summary.csv").exists())
"""
WITH_RECORDER = f"""{TINY_FILE}
hydra:
  job: {{env_set: {{COLOUR: 007}}}}
  callbacks:
    recorder: {{_target_: recorder.Recorder, file: "${{hydra:runtime.cwd}}/events.txt"}}
"""


@pytest.mark.parametrize(
    ("text", "line", "workers"),
    [
        ("jobs: 3", "", 3),
        ("jobs: 3", "jobs=2", 2),
        ("jobs: ${oc.env:NOT_SET_ANYWHERE,4}", "", 4),
        ("defaults: [override hydra/launcher: joblib]\nhydra: {launcher: {n_jobs: 5}}", "", 5),
        ("hydra/launcher: submitit_slurm\nhydra.launcher.partition: gpu", "hydra/launcher=basic", 1),
    ],
)
def test_a_file_sets_the_number_of_workers(text, line, workers):
    write("my.yaml", text)
    launch = read(f"my.yaml {line}").launch
    assert (launch.workers, launch.slurm) == (workers, None)


@pytest.mark.parametrize(
    "line", ["mine/plain.yaml", "-cd mine experiment=big", "mine/shared.yaml", "-cd mine hydra/launcher=cluster"]
)
def test_slurm_is_set_up_from_any_file(line):
    settings = "{partition: gpu, mem_gb: 4, comment: '${layers} deep', additional_parameters: {time: 12:30:00}}"
    write("mine/plain.yaml", f"hydra/launcher: submitit_slurm\nhydra: {{launcher: {settings}}}")
    write(
        "mine/experiment/big.yaml", f"defaults: [override /hydra/launcher: submitit_slurm]\nhydra.launcher: {settings}"
    )
    write("mine/hydra/launcher/cluster.yaml", "{defaults: [submitit_slurm], " + settings[1:])
    write("mine/shared.yaml", "defaults: [override hydra/launcher: cluster]")
    slurm = read(f"{line} layers=3 hydra.launcher.mem_gb=8").launch.slurm
    assert slurm.model_dump(exclude_defaults=True) == {
        "partition": "gpu",
        "mem_gb": 8,
        "comment": "3 deep",
        "additional_parameters": {"time": "12:30:00"},
    }


def test_resolvers_work_in_files_and_on_the_command_line(monkeypatch):
    monkeypatch.setenv("WIDTH", "24")
    write(
        "my.yaml",
        """
        hidden: ${oc.decode:${oc.env:WIDTH}}
        model: [gcn, sage]
        hydra.job.name: study
        mlflow:
          run_name: ${hydra:job.name}-${hydra:job.num}-${hydra:runtime.choices.model}
          tags: {what: "${hydra:job.override_dirname}", file: "${hydra.job.config_name}"}
        """,
    )
    first, second = jobs_of("my.yaml lr=0.1 'output_dir=out/${now:%Y}/${now:%f}'")
    assert first.config.output_dir == second.config.output_dir
    assert Path(first.config.output_dir).parent == Path(here(f"out/{datetime.now():%Y}"))
    assert (second.config.hidden, second.config.mlflow.run_name) == (24, "study-1-sage")
    assert second.config.mlflow.tags == {"what": "lr=0.1,model=sage,output_dir=out/${now:%Y}/${now:%f}", "file": "my"}


@pytest.mark.parametrize(
    ("text", "line", "folder"),
    [
        ("", "hydra.run.dir=a,b", "a,b"),
        ("hydra: {run: {dir: one}, sweep: {dir: many}}", "", "study/one"),
        ("hydra: {run: {dir: one}, sweep: {dir: many}}", "seed=0,1", "study/many"),
        ("hydra.run.dir: one", "output_dir=typed", "typed"),
        ("output_dir: mine", "hydra.run.dir=typed", "typed"),
        ("hydra.run.dir: ${output_dir}/${seed}", "output_dir=typed", "typed/0"),
    ],
)
def test_hydras_folders_are_the_output_dir(text, line, folder):
    write("study/my.yaml", text)
    assert set(values_of(f"study/my.yaml {line}", "output_dir")) == {here(folder)}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hydra.job.chdir: true", "line 1: hydra.job.chdir cannot take effect"),
        ("hydra: {sweep: {subdir: '${hydra.job.num}'}}", "mlflow.run_name"),
        ("hydra: {job: {envset: {A: 1}}}", "Did you mean hydra.job.env_set?"),
        ("hydra.output_subdir: null", "keeps its overrides"),
        ("defaults: [override hydra/sweeper: optuna]", "gnnrun tune"),
        ("defaults: [override hydra/job_logging: colorlog]", "prints its own progress"),
        ("defaults: [override hydra/launcher: ray]", "There is no launcher ray"),
        ("hydra.launcher.partition: gpu", "hydra/launcher=submitit_slurm"),
        ("hydra/launcher: joblib\nhydra.launcher.backend: threading", "line 2: hydra.launcher.backend has no effect"),
        ("hydra/launcher: submitit_slurm\nhydra.launcher.partion: gpu", "Did you mean partition?"),
        ("hydra.mode: RUN\nseed: range(2)", "asks for one run"),
        ("hydra.run.dir: a\noutput_dir: b", "Keep one"),
        ("output_dir: ${hydra:runtime.output_dir}", "named only when it starts"),
        ("hydra.job.env_set.SEED: ${seed}\nseed: range(2)", "one value for the whole command"),
        ("hydra.job.env_set.RANK: ${hydra:job.num}", "whole command"),
        ("hydra.job.env_set.M: ${hydra:runtime.choices.model}\nmodel: [gcn, gat]", "differs between its jobs"),
        ("hydra.job.env_copy: [NOT_SET_ANYWHERE]", "which is not set"),
        ("jobs: 0", "line 1: jobs=0 must be a whole number"),
    ],
)
def test_what_cannot_take_effect_is_refused_with_advice(text, message):
    write("my.yaml", text)
    assert message in refusal("my.yaml")


def test_what_gnnrun_does_anyway_is_accepted():
    write("my.yaml", "defaults: [override hydra/job_logging: disabled]\nhydra: {mode: MULTIRUN, job: {chdir: false}}")
    assert values_of("my.yaml hydra.mode=RUN hydra.verbose=false", "layers") == [2]


@pytest.mark.parametrize("jobs", [1, 2])
def test_callbacks_and_variables_reach_the_process_of_each_run(gnnrun, without_plots, jobs):
    write("study/recorder.py", RECORDER)
    write("study/my.yaml", WITH_RECORDER)
    done = gnnrun(f"study/my.yaml seed=5,6 jobs={jobs}")
    start, *runs, end = [json.loads(line) for line in Path("events.txt").read_text().splitlines()]
    assert (start, end) == (["start", os.getpid()], ["end", True, os.getpid()])
    assert sorted(event[:-1] for event in runs) == [["job", 0, 5, "007"], ["job", 1, 6, "007"]]
    assert {event[-1] == os.getpid() for event in runs} == {jobs == 1}
    for run in done.runs:
        assert float((run / "score.txt").read_text()) == result_of(run)["metrics"]["test/accuracy"]
    assert "COLOUR" not in os.environ


def test_a_callback_that_raises_costs_a_warning_and_its_log_is_shown(gnnrun, without_plots):
    write("recorder.py", RECORDER)
    write("my.yaml", WITH_RECORDER)
    done = gnnrun("my.yaml")
    assert "Off we go" in done.out
    assert "Recorder.on_run_start raised ValueError: no luck" in done.err
    assert "subclass of hydra" in gnnrun("my.yaml hydra.callbacks.recorder._target_=pathlib.Path", status=2).err
    assert "unexpected keyword" in gnnrun("check my.yaml +hydra.callbacks.recorder.fiel=a", status=2).err
    assert "~hydra.callbacks" in gnnrun("tune my.yaml lr=0.1,0.2", status=2).err
    assert not read("my.yaml ~hydra.callbacks", "tune").make_hooks()


def test_the_recipe_of_a_search_brings_in_no_code_and_sends_nothing_anywhere():
    write("found/search.json", "{}")
    write("found/config.yaml", "layers: 9")
    for text in ("hydra.callbacks.a._target_: a.A", "mlflow.tracking_uri: sqlite:///a.db", "hydra.job.env_set.A: b"):
        write("found/experiment/best.yaml", text)
        assert "search's folder cannot set" in refusal("-cd found experiment=best")
        assert "search's folder cannot set" in refusal("found/experiment/best.yaml")
    assert values_of("-cd found", "layers") == [2]


def test_a_tracking_uri_in_a_file_is_beside_it_and_the_command_line_wins():
    write("study/my.yaml", "mlflow: {tracking_uri: 'sqlite:///store.db'}")
    assert read("study/my.yaml").tracking_uri == f"sqlite:///{here('study/store.db')}"
    assert read("study/my.yaml mlflow.tracking_uri=sqlite:///b.db").tracking_uri == "sqlite:///b.db"
    assert read("study/my.yaml mlflow.tracking_uri=null").tracking_uri is None


def test_no_password_is_shown_or_stored(gnnrun):
    uri = "postgresql://me:hunter2@127.0.0.1:1/runs"
    write("my.yaml", f"mlflow: {{tracking_uri: '{uri}', tags: {{where: 'at ${{mlflow.tracking_uri}}'}}}}")
    secret = "hydra.job.env_set.MLFLOW_TRACKING_PASSWORD=hunter2"
    for line in (f"my.yaml {secret}", f"mlflow.tracking_uri={uri} {secret}"):
        shown = gnnrun(f"{line} --cfg all").out
        assert yaml.safe_load(shown)["mlflow"]["tracking_uri"] == "postgresql://127.0.0.1:1/runs"
        assert read(line).tracking_uri == uri
        assert "hunter2" not in shown + read(line).text + repr(jobs_of(line))
    for text in (f"mlflow:\n  tracking_uri: '{uri}", "mlflow.tracking_uri: http://me:${hunter2}@127.0.0.1:1"):
        write("my.yaml", text)
        assert "hunter2" not in refusal("my.yaml")


def test_cfg_shows_the_jobs_that_would_run(gnnrun):
    assert yaml.safe_load(gnnrun("--cfg job model=node2vec").out)["task"]["_choice_"] == "walks"
    assert yaml.safe_load(gnnrun("--cfg job model=gat -p model.heads").out) == 8
    write("study/my.yaml", "dataset: {_choice_: csv, nodes: n.csv, label: 7}\nvariants: {a: [], b: [skip=concat]}")
    shown = gnnrun("study/my.yaml layers=3,4 jobs=2 --cfg job --resolve").out
    assert "# 4: variant=b layers=4 (skip=concat)\n" in shown
    expected = jobs_of("study/my.yaml layers=3,4")[0].config.to_plain()
    expected["mlflow"]["tracking_uri"] = None
    assert yaml.safe_load(shown) == expected | {"jobs": 2}


def test_cfg_prints_what_the_docs_show(gnnrun):
    page = page_text("configs.md")
    for step in steps_of(page):
        if isinstance(step, File):
            step.write()
    assert gnnrun("study/depth.yaml variant=plain,residual --cfg job").out.startswith(shown_block(page, "# 4 jobs"))
    hydra = yaml.safe_load(gnnrun("cluster.yaml --cfg hydra").out)["hydra"]
    assert (hydra["launcher"]["partition"], hydra["launcher"]["array_parallelism"]) == ("gpu", 20)
    assert hydra["job"]["env_set"] == {"OMP_NUM_THREADS": "4"}


def test_cfg_loads_no_torch():
    write("my.yaml", "dataset: csv\ndataset.nodes: a.csv")
    script = (
        "import sys; from gnnrun.cli.main import main; main(['my.yaml', '--cfg', 'job', 'dataset.label=7']); "
        "print([name for name in ('torch', 'pandas', 'mlflow') if name in sys.modules])"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "label: '7'" in shown
    assert shown.endswith("[]\n")


@pytest.mark.parametrize("group", GROUPS)
def test_the_marks_that_need_no_import_are_those_of_the_classes(group):
    marks = Marks(lambda: CONFIGS.code)
    for job in plan_jobs([f"{group}=glob(*)"], CONFIGS):
        for option in Component(job.config, group, CONFIGS.code).parameters:
            key = f"{group}.{option}"
            if (key, job.config.dataset.choice) == ("dataset.label", "formula1"):
                continue  # It is one of three plain words, which a mark leaves as they are.
            assert KnownMarks().find(key, [job.config]) == marks.find(key, [job.config]), key
