"""The fingerprint that a run saves, by which it later knows whether its data and split are still the same."""

from pathlib import Path

from gnnrun.data.fingerprint import fingerprint_of, of_the_data, with_evidence
from gnnrun.data.records import Collection, Network, Record
from gnnrun.data.splits.split import Split
from gnnrun.graphs.builders.shared import Shared
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.options.components import Component
from gnnrun.store.config import Config
from gnnrun.store.user_code.code import UserCode


def fingerprint_now(config: Config, assembler: Assembler) -> str:
    """Of the files that `config` names, as they are today."""
    return _with_split(assembler.record(config), config, assembler.code)


def fingerprint_in(experiment: Experiment) -> str:
    return _with_split(experiment.record, experiment.config, experiment.code)


def what_changed(earlier: str, now: str, config: Config) -> str:
    """The subject of a sentence about two fingerprints that differ. `config` is that of `now`."""
    path = config.split.options.get("path")
    if isinstance(path, str) and of_the_data(earlier) == of_the_data(now):
        return f"The split in {Path(path).name}"
    return "The data"


def _with_split(record: Record, config: Config, code: UserCode) -> str:
    """The record's own, unless more than its content decides the edges or the parts."""
    fingerprint = _with_shared_columns(record, config, code)
    split: Split = Component(config, "split", code).build(seed=config.seed)
    evidence = split.further_evidence(record)
    return fingerprint if evidence is None else with_evidence(fingerprint, evidence)


def _with_shared_columns(record: Record, config: Config, code: UserCode) -> str:
    """The columns that `graph=shared` reads need be no features."""
    network = record.network if isinstance(record, Collection) else record
    if not isinstance(network, Network) or network.table is None:
        return record.fingerprint
    builder = Component(config, "graph", code).build()
    if not isinstance(builder, Shared):
        return record.fingerprint
    return fingerprint_of((record.fingerprint, network.table.content(builder.columns)))
