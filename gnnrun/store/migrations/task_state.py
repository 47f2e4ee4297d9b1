"""Bringing what 0.1.0 fitted up to today's format.

preprocessing.pt has no format number. In 0.1.0 its states were dicts without a `kind`, told apart by their keys.
"""

from typing import Any

import torch

from gnnrun.store.config import Config

Saved = dict[str, Any]
WIDTH_OF_0_1_0 = 64


def upgrade_fitted(fitted: Saved, config: Config) -> Saved:
    """`fitted` is that entry of preprocessing.pt, and `config` the run's."""
    if "preprocessor" in fitted:
        return fitted
    objective = fitted.get("objective")
    return {
        "preprocessor": _preprocessor(fitted),
        "objective": None if objective is None else _objective(objective, fitted["features"], config),
        "options": _options(fitted, config),
        "shape": None,
    }


def _options(fitted: Saved, config: Config) -> Saved:
    options = dict(config.task.options)
    options["width"] = WIDTH_OF_0_1_0 if config.hidden is None else config.hidden
    options["pretrained"] = config.init_from is not None
    if config.pooling is not None:
        options["pooling"] = config.pooling
    if "clusters" in fitted:
        options["clusters"] = fitted["clusters"]
    return options


def _preprocessor(fitted: Saved) -> Saved:
    old = fitted["features"]
    if "relations" in old:
        return _network(old)
    if "period" in old:
        return _series(old)
    if "centre" in old:
        return _events(old)
    if "items" in old:
        return _ratings(old, fitted["structure"])
    return _scans(old)


def _features(old: Saved) -> Saved:
    if "fill" in old:
        return old | {"kind": "array"}
    if "vocabularies" in old:
        return old | {"kind": "table", "scaling": _features(old["scaling"])}
    if "types" in old:
        return old | {"kind": "typed", "types": {name: _features(part) for name, part in old["types"].items()}}
    return {"kind": "identity", "names": old["names"]}


def _network(old: Saved) -> Saved:
    return {
        "kind": "network",
        "features": _features(old["nodes"]),
        "is_structural": old.get("structural", False),
        "node_types": old["node_types"],
        "links": {
            "features": _features(old["edges"]) if "edges" in old else None,
            "relations": old["relations"],
            "drops_weights": old.get("without_weights", False),
        },
        "label_copies": old.get("copies", []),
    }


def _series(old: Saved) -> Saved:
    return old | {
        "kind": "series",
        "scaling": _features(old["scaling"]),
        "reads_clock": old["clock"],
        "label_copies": old.get("copies", []),
    }


def _events(old: Saved) -> Saved:
    structure = None
    if "links" in old:
        structure = {"names": [*old["sensors"], "another sensor"], "links": old["links"]}
    return old | {"kind": "events", "reads_clock": old["clock"], "structure": structure}


def _scans(old: Saved) -> Saved:
    structure = {"names": [*old["sensors"], "nothing heard"], "links": old["links"]}
    return old | {"kind": "scans", "structure": structure, "label_copies": old.get("copies", [])}


def _ratings(old: Saved, structure: Saved) -> Saved:
    lowest, highest = old["range"]
    nodes = structure["nodes"]
    return {
        "kind": "ratings",
        "biases": old | {"of_items": old["bias"], "lowest": lowest, "highest": highest},
        "nodes": nodes,
        "structure": {"names": [old["items"][node] for node in nodes.tolist()], "links": structure["links"]},
    }


def _objective(old: Saved, features: Saved, config: Config) -> Saved:
    if "classes" in old:
        second_of_two = 1 if len(old["classes"]) == 2 else None
        return {"kind": "classes", "positive": second_of_two, "sorts_columns": old.get("by_training", False)} | old
    if "targets" not in old:
        unit = _for_each(old["deviation"], len(features["sensors"]))
        return {"kind": "changes", "unit": unit, "horizon": config.task.options.get("horizon", 12)}
    if "flags" in old:
        return old | {"kind": "multilabel", "names": old["targets"], "prior_logits": old["flags"]}

    scale = {"names": old["targets"], "centre": old["mean"], "unit": old["deviation"]}
    if "places" in old:
        return {"kind": "position", "scale": scale, "places": old["places"]}
    if "on_above" in old:
        return {"kind": "power", "scale": scale, "on_above": _for_each(old["on_above"], len(old["targets"]))}
    return {"kind": "regression", "scale": scale, "score": old["score"]}


def _for_each(value: float | torch.Tensor, count: int) -> torch.Tensor:
    """One number stood for all sensors, or all appliances."""
    return torch.as_tensor(value, dtype=torch.float64).expand(count).clone()
