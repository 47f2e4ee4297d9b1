"""A run of 0.1.0 has the options that were added since, so that tables do not set it apart from one made today."""

import json
import tarfile
from pathlib import Path

from helpers import CONFIGS

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.store.migrations.records import upgrade_record

ADDED = {
    "model": {"input_map", "input_dropout", "dropout_at", "feed_forward", "feed_forward_norm", "linear_head"},
    "task": {"metric", "loss"},
    "trainer": {"warmup"},
}
CHANGED = {("task", "link"): {"loss"}}
"""Today's default behaves otherwise than the release did."""


def stored_results():
    with tarfile.open(Path(__file__).with_name("outputs.tar.xz")) as archive:
        return [json.load(archive.extractfile(member)) for member in archive if member.name.endswith("/result.json")]


def test_a_stored_run_gets_todays_default_for_each_option_that_it_lacks():
    filled = set()
    for result in stored_results():
        for group, added in ADDED.items():
            stored = dict(result["config"][group])
            choice = stored["_choice_"]
            if not stored["_target_"].startswith("gnnrun.") or (group, choice) in filled:
                continue
            today = plan_jobs([f"{group}={choice}"], CONFIGS)[0].config.section(group).options
            upgraded = upgrade_record(json.loads(json.dumps(result)))["config"][group]
            lacking = (added & today.keys()) - stored.keys() - CHANGED.get((group, choice), set())
            assert {key: upgraded[key] for key in lacking} == {key: today[key] for key in lacking}
            filled.add((group, choice))
    assert {("model", "gcn"), ("task", "link"), ("trainer", "full")} <= filled
