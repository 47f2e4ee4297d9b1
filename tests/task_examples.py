"""A small run of every task, and of every kind of state that one saves. Each function writes its files."""

import pytest
import sample_files
from helpers import edit


def multilabel():
    line = sample_files.network()
    edit(
        "nodes.csv",
        lambda table: table.assign(lawyer=(table["topic"] == "law") * 1, rare=(table.index % 8 == 0) * 1),
    )
    return line.replace("dataset.label=topic", "dataset.label=[lawyer,rare] dataset.ignore=topic")


def with_options(files, options):
    return lambda: f"{files()} {options}"


def unlabelled_graphs():
    return sample_files.collection().replace("task=graph", "task=contrast task.batch_size=16")


def short_series():
    return sample_files.series(450)


def short_events():
    return sample_files.events(400)


# A name is that of the task, and then what sets the example apart.
EXAMPLES = {
    "node": sample_files.network,
    "node-weighted-classes": with_options(sample_files.network, "task.class_weights=balanced"),
    "node-number": lambda: sample_files.network().replace("label=topic", "label=age"),
    "node-multilabel": multilabel,
    "node-typed": with_options(sample_files.typed, "model=rgcn"),
    "node-sampled": with_options(sample_files.network, "trainer=sampled trainer.batch_size=16"),
    "edge": sample_files.labelled_edges,
    "link": with_options(sample_files.network, "task=link task.decoder=mlp"),
    "link-sampled": with_options(sample_files.network, "task=link trainer=sampled trainer.batch_size=64"),
    "link-ncn": with_options(sample_files.network, "task=link task.decoder=ncn"),
    "link-triples": sample_files.triples,
    "graph": with_options(sample_files.collection, "task.batch_size=8 pooling=sag"),
    "graph-series": with_options(short_series, "model=gcn graph=learned graph.k=1"),
    "graph-events": short_events,
    "graph-sensors-of-events": with_options(short_events, "graph=behaviour graph.k=2"),
    "forecast": with_options(short_series, "task=forecast task.horizon=2 model=sage"),
    "disaggregate": lambda: sample_files.meter(500),
    "locate": lambda: sample_files.scans(120),
    "rating": sample_files.ratings,
    "rating-one-item": with_options(sample_files.ratings, "task.item=i3"),
    "recommend": sample_files.clicks,
    "completion": sample_files.ratings_of_users_and_items,
    "node_in_time": sample_files.papers,
    "node_in_time-tables": sample_files.shop,
    "node-tables": sample_files.shop_without_times,
    "edge_in_time": sample_files.payments,
    "link_in_time": sample_files.messages,
    "link_in_time-triples": sample_files.dated_triples,
    "rating_in_time": sample_files.dated_ratings,
    "contrast": with_options(sample_files.network, "task=contrast"),
    "contrast-summary": with_options(sample_files.network, "task=contrast task.form=summary"),
    "contrast-graphs": unlabelled_graphs,
    "reconstruct": with_options(sample_files.network, "task=reconstruct"),
    "cluster": with_options(sample_files.network, "task=cluster"),
    "cluster-modularity": with_options(sample_files.network, "task=cluster task.method=modularity"),
    "walks": with_options(sample_files.network, "task=walks"),
}

every_example = pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
