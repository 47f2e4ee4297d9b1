"""A model is served over HTTP by a Python that has its requirements and nothing else: no gnnrun, no run and no data."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from pathlib import Path

import pandas as pd
import psutil
import requests
import sample_files
from exported_models import assert_same, predicted, table_of
from helpers import spawn, wait_for
from packaging.requirements import Requirement


def packages_for(lines):
    """The installed packages that pip would bring in for these requirements."""
    packages = {}
    seen = set()
    waiting = [Requirement(line) for line in lines]
    while waiting:
        wanted = waiting.pop()
        package = packages[wanted.name.lower()] = metadata.distribution(wanted.name)
        assert wanted.specifier.contains(package.version, prereleases=True), wanted
        for extra in {"", *wanted.extras}:
            if (package.name, extra) not in seen:
                seen.add((package.name, extra))
                needs = map(Requirement, package.requires or [])
                waiting += [need for need in needs if need.marker is None or need.marker.evaluate({"extra": extra})]
    return packages.values()


def environment_with(lines, folder):
    """A virtual environment with links to those packages, since a test must not need an index. Returns its `bin`."""
    venv.create(folder, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for package in packages_for(lines):
        for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
            if not (site / name).exists():
                (site / name).symlink_to(package.locate_file(name))
    for program in ("mlflow", "uvicorn"):
        script = folder / "bin" / program
        script.write_text(f'#!/bin/sh\nexec "{folder}/bin/python" -m {program} "$@"\n')
        script.chmod(0o755)
    return folder / "bin"


@contextlib.contextmanager
def serving(model, programs, log):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {
        "PATH": f"{programs}{os.pathsep}{os.defpath}",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "OMP_NUM_THREADS": "1",
    }
    command = [programs / "mlflow", "models", "serve", "-m", model, "--env-manager", "local", "--port", str(port)]
    address = f"http://127.0.0.1:{port}"
    with log.open("w") as output:
        server = psutil.Popen(command, cwd=programs, env=variables, stdout=output, stderr=subprocess.STDOUT)

    def is_up():
        assert server.poll() is None, log.read_text()
        with contextlib.suppress(requests.ConnectionError):
            return requests.get(f"{address}/ping").ok

    try:
        wait_for(is_up)
        yield f"{address}/invocations"
    finally:
        processes = [*server.children(recursive=True), server] if server.poll() is None else []
        for process in processes:
            process.kill()
        server.wait()


def test_it_is_served_with_its_requirements_alone(gnnrun, without_plots, tmp_path_factory):
    run = gnnrun(f"{sample_files.network().replace('=topic', '=age')} epochs=3").run
    nodes = pd.read_csv("nodes.csv").drop(columns="age")
    nodes.to_csv("nodes.csv", index=False)
    expected = predicted(gnnrun, run, "dataset.nodes=nodes.csv", "dataset.edges=edges.csv")
    rows = {"nodes": nodes.to_dict("records"), "edges": pd.read_csv("edges.csv").to_dict("records")}
    texts = {"nodes": Path("nodes.csv").read_text(), "edges": Path("edges.csv").read_text()}
    export = spawn(f"export {run} --out model")  # What a process has imported decides the requirements.
    assert export.wait() == 0, export.stdout.read()

    elsewhere = tmp_path_factory.mktemp("elsewhere")
    model = Path(shutil.move("model", elsewhere))
    shutil.rmtree("outputs")
    for name in ("nodes.csv", "edges.csv"):
        Path(name).unlink()
    lines = (model / "requirements.txt").read_text().splitlines()
    assert not {"mlflow", "torch-geometric", "scikit-learn", "rdkit"} & {Requirement(line).name for line in lines}
    programs = environment_with(lines, elsewhere / "env")
    assert subprocess.run([programs / "python", "-I", "-c", "import gnnrun"], capture_output=True).returncode == 1

    log = elsewhere / "server.log"
    with serving(model, programs, log) as url, ThreadPoolExecutor(4) as threads:
        for response in threads.map(lambda inputs: requests.post(url, json={"inputs": inputs}), [rows, texts] * 3):
            assert_same(table_of(response.text), expected)
        example = json.loads((model / "serving_input_example.json").read_text())
        assert len(table_of(requests.post(url, json=example).text)) == 4

        bad = requests.post(url, json={"inputs": texts | {"nodes": nodes.drop(columns="city").to_csv(index=False)}})
        assert bad.status_code == 400
        assert bad.json()["message"] == "nodes.csv has no column 'city', which the model was trained on. Add it."
    assert "Traceback" not in log.read_text()
