"""From a config to the classes that it names."""

import pkgutil
from pathlib import Path

import sample_files
from helpers import TINY, refusal

from gnnrun.store.migrations.classes import MOVED_CLASSES


def test_a_config_that_names_a_moved_class_is_told_the_new_name(gnnrun):
    Path("mine/split").mkdir(parents=True)
    config = Path("mine/split/folds.yaml")
    config.write_text("_target_: gnnrun.data.splits.KFold\nfold: 0\n")
    command = f"check --config-dir mine {TINY} split=folds"
    advice = gnnrun(command, status=2).err.partition("In its config file, write ")[2].strip()
    assert advice == "_target_: gnnrun.data.splits.kfold.KFold"
    config.write_text(f"{advice}\nfold: 0\n")
    gnnrun(command)


def test_every_moved_class_is_where_it_is_said_to_be():
    for target in MOVED_CLASSES.values():
        assert isinstance(pkgutil.resolve_name(target), type), target


def test_a_model_of_walks_is_not_blamed_for_the_options_of_another_task():
    message = refusal(f"{TINY} model=node2vec task=link")
    assert "task=walks" in message
    assert "dropout" not in message
    assert "dropout=0.1 has no effect" in refusal(f"{TINY} model=node2vec dropout=0.1")


def test_a_model_of_walks_on_other_data_is_named():
    message = refusal(f"{sample_files.ratings().replace('graph.k=5', '')} model=node2vec")
    assert "model=node2vec" in message
    assert "Use task=rating, with a model that passes messages" in message
