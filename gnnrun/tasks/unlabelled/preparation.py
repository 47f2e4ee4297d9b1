"""Splitting and fitting for the tasks without labels.

All is fitted on whatever the encoder may see, so that labels steer nothing.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gnnrun.data.records import Collection, Network
from gnnrun.data.splits.split import SplitResult
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.tasks import leaks
from gnnrun.tasks.inputs import Inputs, fit_collection, fit_network, fit_objective
from gnnrun.tasks.objectives.objective import LabelObjective, Metric, PositiveClass
from gnnrun.tasks.predictors.network import require_links
from gnnrun.tasks.predictors.unlabelled.items import (
    Embeddable,
    EmbeddableGraphs,
    EmbeddableNodes,
    as_network_or_collection,
)
from gnnrun.tasks.splitting import nodes_without, split_graphs, split_links, split_nodes, training_links

HoldOut = Literal["none", "links"]
FlatPooling = Literal["sum", "mean", "max", "min"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Unlabelled:
    preprocessor: NetworkPreprocessor
    items: Embeddable
    split: SplitResult | None
    """Of the labels, if there are any, or else of the links that are held out."""
    visible: Visible = EVERYTHING
    label_copies: Sequence[str] = ()
    objective: LabelObjective | None = None
    """Of the linear probe, if labels are scored."""

    def predictor_fields(self, inputs: Inputs, pooling: FlatPooling | None, batch_size: int) -> dict[str, Any]:
        """Those that every `EmbeddingPredictor` has."""
        return {
            "preprocessor": self.preprocessor,
            "objective": self.objective,
            "device": inputs.device,
            "width": inputs.width,
            "pooling": "mean" if pooling is None else pooling,
            "batch_size": batch_size,
        }


def prepare_unlabelled(
    inputs: Inputs, batch_size: int, hold_out: HoldOut, positive: PositiveClass, metric: Metric = "auto"
) -> Unlabelled:
    """With `hold_out=links` the split is of links, as `task=link` makes it, and the encoder sees its training part."""
    record = as_network_or_collection(inputs.record)
    if hold_out == "links":
        if isinstance(record, Collection):
            raise InputError("task.hold_out=links is for one network, and this data is many graphs. Leave it out.")
        return _without_some_links(inputs, record)

    prepared = _nodes(inputs, record) if isinstance(record, Network) else _graphs(inputs, record, batch_size)
    if record.labels is None or prepared.split is None:
        return prepared
    objective = fit_objective(
        inputs, record.labels, prepared.split.parts, prepared.items.content_key, metric, positive=positive
    )
    return replace(prepared, objective=objective)


def _without_some_links(inputs: Inputs, network: Network) -> Unlabelled:
    links = require_links(network)
    split = split_links(network, links, inputs.split)
    visible = Visible(links=training_links(links, split.parts))
    preprocessor = fit_network(inputs, network, np.arange(len(network)), visible=visible)
    items = EmbeddableNodes(network, preprocessor, inputs.device, visible)
    return Unlabelled(preprocessor=preprocessor, items=items, split=split, visible=visible)


def _nodes(inputs: Inputs, network: Network) -> Unlabelled:
    split = None
    visible = EVERYTHING
    copies = []
    if network.labels is not None:
        split = split_nodes(network, network.labels, inputs.split)
        copies = leaks.node_copies(network, network.labels, split.parts.train)
        if inputs.split.inductive:
            visible = Visible(nodes_without(network, split.parts.val, split.parts.test))
    seen = visible.of_nodes(np.arange(len(network)))
    preprocessor = fit_network(inputs, network, seen, visible=visible, label_copies=copies)
    items = EmbeddableNodes(network, preprocessor, inputs.device)
    return Unlabelled(preprocessor=preprocessor, items=items, split=split, visible=visible, label_copies=copies)


def _graphs(inputs: Inputs, collection: Collection, batch_size: int) -> Unlabelled:
    inputs.split.refuse_inductive()
    split = None
    copies = []
    if collection.labels is not None:
        split = split_graphs(collection, collection.labels, inputs.split)
        copies = leaks.graph_copies(collection, collection.labels, split.parts.train)
    preprocessor = fit_collection(inputs, collection, np.arange(len(collection)), copies)
    items = EmbeddableGraphs(collection, preprocessor, batch_size, inputs.device)
    return Unlabelled(preprocessor=preprocessor, items=items, split=split, label_copies=copies)
