"""Which choices each kind of data accepts. Each one trains a step and predicts, or is refused for a stated reason.

The tables have a row for each choice and a column for each kind of data. A cell holds `ok`, or the key in `REASONS`
of the refusal. A new file in conf/ needs a row here.
"""

import re
import shlex

import numpy as np
import pytest
import sample_files
import torch
from helpers import CONFIGS, TINY, edit

from gnnrun.cli.config.planning import plan_jobs
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.reporter import Reporter
from gnnrun.sweeps.checks import check_jobs
from gnnrun.training.loop import Training

EXPECTED = {
    "model": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    appnp            ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    dense            signals  signals  signals  signals  signals  ok       ok       signals  signals  ok
    dmpnn            ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    filter           ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    filter_gnn       ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    flat_mlp         whole    whole    whole    ok       whole    ok       ok       ok       ok       ok
    gat              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gated_gcn        ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gatv2            ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gcmc             users    types    users    types    users    users    types    users    users    ok
    gcn              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gcnii            ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    general          ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gin              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gine             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    gps              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    graph_conv_lstm  steps    steps    steps    steps    steps    ok       ok       steps    steps    steps
    graph_unet       ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    lightgcn         users    ok       users    ok       users    users    ok       users    users    ok
    linear           signals  signals  signals  signals  signals  ok       ok       signals  signals  ok
    mlp              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    mpnn             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    node2vec         ok       walks    ok       walks    ok       network  walks    network  network  network
    pna              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    pointnet         pos      pos      pos      ok       pos      pos      pos      pos      pos      pos
    pyg              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    rgcn             types    types    ok       types    ok       types    types    types    types    types
    sage             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    sgc              ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    simple           ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    time_sage        ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    tuned_sage       ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    typed_gat        types    types    ok       types    ok       types    types    types    types    types
    """,
    "task": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    cluster          ok       ok       ok       ok       ok       no_graph no_graph no_graph no_graph no_graph
    completion       users    users    users    users    users    users    users    users    users    ok
    contrast         ok       ok       ok       ok       ok       no_graph no_graph no_graph no_graph no_graph
    disaggregate     power    power    power    power    power    power    ok       power    power    power
    edge             labels   ok       labels   network  labels   network  network  network  network  network
    edge_in_time     times    times    times    times    times    times    times    times    times    times
    forecast         sensors  sensors  sensors  sensors  sensors  ok       sensors  sensors  sensors  sensors
    graph            many     many     many     ok       many     ok       ok       ok       many     many
    link             ok       ok       ok       network  ok       network  network  network  network  network
    link_in_time     times    times    times    times    times    times    times    times    times    times
    locate           wifi     wifi     wifi     wifi     wifi     wifi     wifi     wifi     ok       wifi
    node             ok       ok       ok       network  labels   network  network  network  network  network
    node_in_time     times    times    times    times    times    times    times    times    times    times
    rating           ratings  ratings  ratings  ratings  ratings  ratings  ratings  ratings  ratings  ok
    rating_in_time   times    times    times    times    times    times    times    times    times    times
    recommend        users    users    users    users    users    users    users    users    users    ok
    reconstruct      ok       ok       ok       ok       ok       no_graph no_graph no_graph no_graph no_graph
    walks            ok       ok       ok       network  ok       network  network  network  network  network
    """,
    "graph": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    behaviour        kind     kind     kind     kind     kind     kind     kind     ok       kind     kind
    body             kind     kind     kind     kind     kind     ok       parts    kind     kind     kind
    correlation      kind     kind     kind     kind     kind     kind     kind     kind     kind     ok
    event_chain      kind     kind     kind     kind     kind     kind     kind     ok       kind     kind
    given            ok       ok       ok       ok       ok       no_edges no_edges kind     kind     kind
    knn              ok       ok       ok       ok       ids      kind     kind     kind     kind     kind
    learned          kind     kind     kind     kind     kind     ok       several  kind     kind     kind
    markov           kind     kind     kind     kind     kind     meter    ok       kind     kind     kind
    none             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    proximity        kind     kind     kind     kind     kind     ok       places   kind     ok       kind
    radius           ok       ok       ok       ok       ids      kind     kind     kind     kind     kind
    shared           table    ok       ok       ok       table    kind     kind     kind     kind     kind
    similarity       kind     kind     kind     kind     kind     ok       ok       kind     kind     kind
    spatiotemporal   kind     kind     kind     kind     kind     ok       ok       kind     kind     kind
    """,
    "transform": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    compose          ok       ok       ok       ok       ok       built    built    built    built    built
    laplacian        ok       ok       ok       ok       ok       built    built    built    built    built
    none             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    pyg              ok       ok       ok       ok       ok       built    built    built    built    built
    random_walk      ok       ok       ok       ok       ok       built    built    built    built    built
    virtual_node     ok       ok       ok       ok       ok       built    built    built    built    built
    """,
    "split": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    auto             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    file             ok       file     ok       ok       file     file     file     file     file     file
    kfold            ok       ok       ok       ok       ok       ok       leak     leak     ok       ok
    per_class        ok       ok       ok       ok       classes  classes  leak     leak     classes  classes
    planetoid        ok       ok       ok       ok       classes  classes  leak     leak     classes  classes
    public           no_split no_split no_split no_split ok       no_split no_split no_split no_split no_split
    random           ok       ok       ok       ok       ok       ok       leak     leak     ok       ok
    scaffold         smiles   smiles   smiles   smiles   smiles   smiles   smiles   smiles   smiles   smiles
    subject          untimed  untimed  untimed  untimed  untimed  ok       subjects subjects untimed  untimed
    time             untimed  untimed  untimed  untimed  untimed  ok       ok       ok       untimed  untimed
    """,
    "trainer": """
                     sbm      edges    typed    graphs   triples  series   meter    events   scans    ratings
    full             ok       ok       ok       ok       ok       ok       ok       ok       ok       ok
    sampled          ok       sampling ok       sampling ok       sampling sampling sampling sampling sampling
    """,
}

# The models again, on the typed graph, with a column for each task.
EXPECTED_IN_MIXED_PRECISION = """
                     node     link     contrast reconstruct
    appnp            ok       ok       ok       ok
    dense            signals  signals  signals  signals
    dmpnn            ok       ok       ok       ok
    filter           ok       ok       ok       ok
    filter_gnn       ok       ok       ok       ok
    flat_mlp         whole    whole    whole    whole
    gat              ok       ok       ok       ok
    gated_gcn        ok       ok       ok       ok
    gatv2            ok       ok       ok       ok
    gcmc             ok       ok       ok       ok
    gcn              ok       ok       ok       ok
    gcnii            ok       ok       ok       ok
    general          ok       ok       ok       ok
    gin              ok       ok       ok       ok
    gine             ok       ok       ok       ok
    gps              ok       ok       ok       ok
    graph_conv_lstm  steps    steps    steps    steps
    graph_unet       ok       ok       ok       ok
    lightgcn         ok       ok       ok       ok
    linear           signals  signals  signals  signals
    mlp              ok       ok       ok       ok
    mpnn             ok       ok       ok       ok
    node2vec         walks    walks    walks    walks
    pna              ok       ok       ok       ok
    pointnet         pos      pos      pos      pos
    pyg              ok       ok       ok       ok
    rgcn             ok       ok       ok       ok
    sage             ok       ok       ok       ok
    sgc              ok       ok       ok       ok
    simple           ok       ok       ok       ok
    time_sage        ok       ok       ok       ok
    tuned_sage       ok       ok       ok       ok
    typed_gat        ok       ok       ok       ok
"""

REFUSED_WITH_TIMES = {
    **dict.fromkeys(("dense", "filter", "filter_gnn", "flat_mlp", "gps", "graph_unet", "linear"), "reach"),
    "graph_conv_lstm": "steps",
    "node2vec": "walks",
    "pointnet": "pos",
}

# What a refusal says. Any one of the phrases will do.
REASONS = {
    # Of models
    "pos": ["needs node positions"],
    "reach": ["needs a model whose reach is limited"],
    "signals": ["need signals on one shared graph"],
    "steps": ["needs a time axis"],
    "types": ["needs edge types", "needs edges with types"],
    "walks": ["learns from random walks"],
    "whole": ["is for whole graphs"],
    # Of tasks
    "labels": ["needs labels"],
    "many": ["needs many graphs or a recording"],
    "network": ["needs one network", "need one network"],
    "no_graph": ["take a network or a collection of graphs"],
    "power": ["a number for each appliance", "each appliance's power"],
    "ratings": ["needs ratings"],
    "sensors": ["needs a series whose sensors are the nodes"],
    "times": ["This task needs data with times"],
    "users": ["needs users and items"],
    "wifi": ["needs WiFi scans"],
    # Of graphs
    "ids": ["known only by their ids"],
    "kind": ["is for sensor data or ratings", "take graph=", "takes graph="],
    "meter": ["needs one column, the aggregate meter"],
    "no_edges": ["come with no edges"],
    "parts": ["which is not a sensor"],
    "places": ["needs dataset.positions"],
    "several": ["needs two or more sensors"],
    "table": ["needs your own table of nodes"],
    # Of transforms
    "built": ["is for a network or a collection of graphs"],
    # Of splits
    "classes": ["it needs classes"],
    "file": ["divides nodes or whole graphs"],
    "leak": ["this split would leak"],
    "no_split": ["comes with no split"],
    "smiles": ["needs molecules"],
    "subjects": ["needs a recording of three or more subjects"],
    "untimed": ["is for recordings", "split=time needs data with times"],
    # Of trainers
    "sampling": ["is for node and link tasks"],
}

# Choices whose defaults are too large for these small files, or name things that are not in them.
FURTHER_OPTIONS = {
    "model=appnp": "layers=2",
    "model=gcnii": "layers=2",
    "task=cluster": "task.clusters=2",
    "graph=body": "graph.pairs=[[arm,hip],[hip,leg]]",
    "graph=shared": "graph.columns=-2",
    "transform=compose": "transform.transforms=[{_target_:torch_geometric.transforms.LocalDegreeProfile}]",
    "transform=pyg": "transform.name=LocalDegreeProfile",
    "split=file": "split.path=split.npz",
    "split=planetoid": "split.train=5 split.val=5 split.test=5",
    "split=kfold": "split.folds=3",
    "split=per_class": "split.train=5 split.val=5",
}

NEEDS_CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=NEEDS_CUDA)]


def graphs_with_positions():
    return f"{sample_files.collection()} dataset.coordinates=px,py"


def triples_with_a_split():
    line = sample_files.triples()
    rng = np.random.default_rng(0)
    edit("triples.csv", lambda table: table.assign(split=rng.choice(["train", "val", "test"], len(table))))
    return line


def series_of_five_subjects():
    line = sample_files.series()
    edit("series.csv", lambda table: table.assign(subject=table.index * 5 // len(table)))
    return line


def ratings():
    return sample_files.ratings().replace("graph.k=5", "")  # Other graphs, and models without edges, refuse it.


# Each writes its files, and returns the options that read them.
DATA = {
    "sbm": lambda: TINY,
    "edges": sample_files.labelled_edges,
    "typed": sample_files.typed,
    "graphs": graphs_with_positions,
    "triples": triples_with_a_split,
    "series": series_of_five_subjects,
    "meter": sample_files.meter,
    "events": sample_files.events,
    "scans": sample_files.scans,
    "ratings": ratings,
}


def read_table(text):
    """The cells by row, then by column."""
    header, *rows = (line.split() for line in text.strip().splitlines())
    return {choice: dict(zip(header, cells, strict=True)) for choice, *cells in rows}


def column_of(text, name):
    return {choice: cells[name] for choice, cells in read_table(text).items()}


def check(line):
    """The untrained experiment, after all the checks that the command makes before it trains."""
    (job,) = plan_jobs(shlex.split(line), CONFIGS)
    assembler = Assembler()
    check_jobs([job], assembler, Reporter())
    return assembler.take(job.config)


def train_one_step_and_predict(experiment):
    """The only function here that knows a task from the inside."""
    task = experiment.task
    encoder = experiment.encoder
    first_batch = list(task.batches(torch.default_generator))[:1]
    task.batches = lambda generator: first_batch
    before = [weights.clone() for weights in experiment.modules.parameters()]

    history = list(Training(experiment.trainer, task, encoder).epochs(lambda validation: {}))
    assert len(history) == 1
    assert not all(map(torch.equal, before, experiment.modules.parameters())), "no weight changed"

    with torch.no_grad():
        task.after_training(encoder)
        assert f"test/{task.scoring.shown[0]}" in task.evaluate(encoder, ["test"])
        assert len(task.predict(encoder).table) > 0


def reason_for(message):
    """The key in `REASONS`, or the message itself if it gives none of them."""
    for reason, phrases in REASONS.items():
        if any(phrase in message for phrase in phrases):
            return reason
    return message


def refused_advice(message, data):
    """The tasks, graphs and splits that a message says to use, though the tables refuse them on this data."""
    advice = message.partition(". Use ")[2]
    choices = re.findall(r"\b(task|graph|split)=(\w+)", advice)
    return [f"{group}={name}" for group, name in choices if read_table(EXPECTED[group])[name][data] != "ok"]


def verdict(line, choice, data=None):
    """What a table's cell should say of the command `line`, with `choice` in place of any it makes for that group.

    If the column `data` is named, the advice of a refusal is looked up in it.
    """
    group = choice.partition("=")[0]
    words = [word for word in line.split() if not word.startswith(f"{group}=")]
    command = " ".join([*words, choice, FURTHER_OPTIONS.get(choice, "")])
    try:
        experiment = check(command)
    except InputError as error:
        message = str(error)
        # Advice that depends on what the data is leaves the choice to the user.
        if data is not None and "if the data is" not in message:
            assert not refused_advice(message, data), f"gnnrun {command}: {message}"
        return reason_for(message)
    try:
        train_one_step_and_predict(experiment)
    except Exception as error:
        error.add_note(f"In: gnnrun {command}")
        raise
    return "ok"


def verdicts(line, group, data=None):
    return {choice: verdict(line, f"{group}={choice}", data) for choice in CONFIGS.choices(group)}


@pytest.mark.parametrize("group", EXPECTED)
def test_each_choice_has_a_row_and_works_on_some_data(group):
    table = read_table(EXPECTED[group])
    assert set(table) == set(CONFIGS.choices(group))
    for choice, cells in table.items():
        assert list(cells) == list(DATA)
        is_tried_below = f"{group}={choice}" == "split=scaffold" or choice.endswith("_in_time")
        assert "ok" in cells.values() or is_tried_below, f"No data here tries out {group}={choice}."


def test_the_scaffold_split_on_molecules():
    line = sample_files.molecules()
    edit("molecules.csv", lambda table: table.assign(SMILES=[f"C1C{'C' * (1 + row)}1" for row in table.index]))
    assert verdict(f"{line} epochs=1", "split=scaffold") == "ok"


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("group", EXPECTED)
@pytest.mark.parametrize("data", DATA)
def test_each_choice_on_each_kind_of_data(data, group, device):
    line = f"{DATA[data]()} epochs=1 device={device}"
    np.savez("split.npz", **{part: np.arange(start, 30, 3) for start, part in enumerate(PARTS)})
    assert verdicts(line, group, data) == column_of(EXPECTED[group], data)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("task", ["node", "link", "contrast", "reconstruct"])
def test_each_model_on_each_task_in_mixed_precision(task, device):
    line = f"{sample_files.typed()} epochs=1 device={device} task={task} trainer.precision=mixed"
    assert verdicts(line, "model") == column_of(EXPECTED_IN_MIXED_PRECISION, task)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("files", [sample_files.messages, sample_files.shop], ids=["links", "tables"])
def test_each_model_on_data_with_times(files, device):
    options = "task=node trainer.precision=mixed" if files is sample_files.shop else ""
    line = f"{files()} epochs=1 device={device} {options}"
    refused = {model: reason for model, reason in verdicts(line, "model").items() if reason != "ok"}
    assert refused == REFUSED_WITH_TIMES


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("precision", "dtypes"), [("full", {torch.float32}), ("mixed", {torch.bfloat16})])
def test_the_precision_is_that_of_the_training_steps(precision, dtypes, device):
    seen = set()

    def record_dtype(module, inputs, out):
        if isinstance(module, torch.nn.Linear) and module.training and out.requires_grad:
            seen.add(out.dtype)

    with torch.nn.modules.module.register_module_forward_hook(record_dtype):
        assert verdict(f"{TINY} epochs=1 device={device} trainer.precision={precision}", "model=mlp") == "ok"
    assert seen == dtypes


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["full", "mixed"])
def test_each_pooling_and_aggregation(precision, device):
    line = f"{sample_files.collection()} epochs=1 device={device} trainer.precision={precision}"
    for pooling in ("sum", "mean", "max", "min", "attention", "topk", "sag", "edge", "diff"):
        assert verdict(line, f"pooling={pooling}") == "ok", pooling
    for model in ("gin", "mpnn"):
        for aggregation in ("max", "set", "janossy"):
            assert verdict(f"{line} model={model}", f"aggregation={aggregation}") == "ok", (model, aggregation)
    events = f"{sample_files.events(200)} epochs=1 device={device} trainer.precision={precision}"
    for graph in ("graph=event_chain", "graph=behaviour graph.similarity=learned"):
        assert verdict(f"{events} {graph}", "pooling=sensors") == "ok", graph
