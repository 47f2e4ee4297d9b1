"""A command that starts from an earlier run: its config.yaml, or its weights."""

from config_files import values_of, write
from helpers import TINY, mlflow_runs


def test_only_the_same_run_keeps_its_name(gnnrun, without_plots):
    config = gnnrun(f"{TINY} epochs=1 model=sage 'mlflow.run_name=sage-s${{seed}}'").run / "config.yaml"
    assert values_of(f"{config} seed=0,5 output_dir=other", "mlflow.run_name") == ["sage-s0", None]
    assert values_of(f"{config} model=gat", "mlflow.run_name") == [None]
    assert values_of(f"{config} model=gat mlflow.run_name=mine", "mlflow.run_name") == ["mine"]


def test_init_from_takes_mlflows_id_from_the_user_alone(gnnrun, without_plots):
    source = gnnrun(f"{TINY} epochs=1 model=sage hidden=8").run
    uri = f"runs:/{mlflow_runs('outputs')[1][0].info.run_id}"
    config = gnnrun(f"{TINY} epochs=1 init_from={uri}").result["config"]
    assert (config["init_from"], config["model"]["_choice_"], config["hidden"]) == (str(source.resolve()), "sage", 8)
    assert f"init_from: {uri}" in gnnrun(f"init_from={uri} --cfg job").out

    stored = source / "config.yaml"
    write(stored, stored.read_text().replace("init_from: null", f"init_from: {uri}"))
    assert "cannot have a run fetched" in gnnrun(str(stored), status=2).err
