"""scripts/benchmark still runs, on tiny data. Nothing is timed."""

import importlib
from pathlib import Path

from gnnrun.cli.main import main

ROOT = Path(__file__).parents[1]
TINY = {"steps": 700, "graphs": 30, "clouds": 15, "users": 60}
"""By a word in the name of an input. Any other has 400 nodes or scans."""


def test_every_encoder_task_and_reader_of_the_benchmark_runs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    monkeypatch.chdir(tmp_path)
    names = ("works", "racing", "readers", "rivals.choice", "histories")
    works, racing, readers, choice, histories = (importlib.import_module(f"benchmarks.{name}") for name in names)
    importlib.import_module("benchmarks.parts")

    ran = []
    for work in [*works.LAYERS, *works.ENCODERS, *works.TASKS, *works.ANOTHER_SHAPE, works.BRIDGE[0]]:
        generated = [(name, write) for name, write in work.inputs.items() if hasattr(write, "keywords")]
        if not generated:
            continue
        name, write = generated[0]
        size = next((size for word, size in TINY.items() if word in name), 400)
        experiment = racing.assemble(f"{write(size=size)} {work.line}")
        rival = choice.rival_of(experiment, work.model, work.task)  # It refuses another number of parameters.
        rival.epoch()
        assert all(weights.grad.isfinite().all() for weights in rival.parameters if weights.numel()), work.line
        assert next(racing.our_epochs(experiment))["epoch"] == 1
        ran.append(work)

    for group in ("model", "task"):
        choices = {path.stem for path in (ROOT / "conf" / group).glob("*.yaml")}
        # PyG samples in time only with its compiled extras, so those have no rival.
        assert {getattr(work, group) for work in ran} == {name for name in choices if "time" not in name}
    assert main(["check", *histories.write_payments(300).split()]) == 0
    for name, reader in readers.READERS.items():
        assert main(["check", *reader.write(300).split()]) == 0, name
    assert main(["check", *readers.write_posts(300).split()]) == 0
