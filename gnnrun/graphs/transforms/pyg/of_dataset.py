"""The `transform` or `pre_transform` that a config gives to a PyG data set."""

import itertools
from collections.abc import Callable
from typing import Any

from gnnrun.data.draws import own_draws
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pyg.calling import call


class DatasetTransform:
    """Runs `transforms` in turn as the data is read, which is once, before any split. `key` is its place in the config.

    The same config must give the same data, so a random transform is seeded.
    """

    def __init__(self, transforms: list[Callable[[Any], Any]], key: str) -> None:
        self._transforms = transforms
        self._key = key
        self._seeds = itertools.count()

    def __call__(self, data: Any) -> Any:
        with own_draws(next(self._seeds)):
            for transform in self._transforms:
                data = self._apply(transform, data)
        return data

    def __repr__(self) -> str:
        return repr(self._transforms)

    def _apply(self, transform: Callable[[Any], Any], data: Any) -> Any:
        class_name = type(transform).__name__
        name = f"{self._key}: {class_name}"
        num_nodes = data.num_nodes
        labels = getattr(data, "y", None)
        labels_nodes = num_nodes > 1 and getattr(labels, "shape", ())[:1] == (num_nodes,)
        result = call(name, transform, data)
        if labels_nodes and result.num_nodes > num_nodes:
            raise InputError(
                f"{name} adds nodes, which would be labelled and scored. Make it the run's own, with transform=, as "
                "in transform=virtual_node."
            )
        if class_name == "GDC":  # It returns its weights as `edge_attr`, which most models do not read.
            result.edge_weight = result.pop("edge_attr")
        return result
