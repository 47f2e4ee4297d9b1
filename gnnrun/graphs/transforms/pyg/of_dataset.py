"""The `transform` or `pre_transform` that a config gives to a PyG data set."""

import itertools
from collections.abc import Callable
from typing import Any

import torch

from gnnrun.data.draws import own_draws
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pyg.calling import call
from gnnrun.graphs.transforms.pyg.catalogue import is_pygs_own

MODEL_INPUTS = ("x", "pos", "edge_index", "edge_attr", "edge_weight", "edge_type")
SAFE_BEFORE_A_SPLIT = {
    # They treat each node, or each link, without a look at the others.
    *("NormalizeFeatures", "Constant", "ToUndirected", "RemoveDuplicatedEdges"),
    *("AddSelfLoops", "AddRemainingSelfLoops", "RemoveSelfLoops"),
    # They only choose which nodes the data has.
    *("LargestConnectedComponents", "RemoveIsolatedNodes"),
}


class DatasetTransform:
    """Runs `transforms` in turn as the data is read, which is once, before any split. `key` is its place in the config.

    The same config must give the same data, so a random transform is seeded.
    """

    def __init__(self, transforms: list[Callable[[Any], Any]], key: str) -> None:
        self._transforms = transforms
        self._key = key
        self._seeds = itertools.count()
        self.could_leak: list[str] = []
        """Those that changed what a model reads, and may have used links or nodes that a split will hold out."""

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
        is_safe = is_pygs_own(type(transform)) and class_name in SAFE_BEFORE_A_SPLIT
        is_watched = not is_safe and name not in self.could_leak
        before = _model_inputs(data) if is_watched else {}
        result = call(name, transform, data)
        if is_watched and not _are_equal(before, _model_inputs(result)):
            self.could_leak.append(name)
        if labels_nodes and result.num_nodes > num_nodes:
            raise InputError(
                f"{name} adds nodes, which would be labelled and scored. Make it the run's own, with transform=, as "
                "in transform=virtual_node."
            )
        if class_name == "GDC":  # It returns its weights as `edge_attr`, which most models do not read.
            result.edge_weight = result.pop("edge_attr")
        return result


def _model_inputs(data: Any) -> dict[tuple[int, str], torch.Tensor]:
    """Copies, since a transform may work in place. A typed graph has a store for each type."""
    return {
        (place, key): store[key].clone()
        for place, store in enumerate(data.stores)
        for key in MODEL_INPUTS
        if isinstance(store.get(key), torch.Tensor)
    }


def _are_equal(before: dict[tuple[int, str], torch.Tensor], after: dict[tuple[int, str], torch.Tensor]) -> bool:
    if before.keys() != after.keys():
        return False
    return all(torch.equal(before[key].to_dense().nan_to_num(), after[key].to_dense().nan_to_num()) for key in before)
