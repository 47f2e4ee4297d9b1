"""Which of PyG's data sets gnnrun can use, and with which arguments."""

import inspect
import re
import typing
from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gnnrun.errors import InputError, suggest

_UNUSABLE = {
    "it downloads and runs a pretrained model": "MovieLens TAGDataset WebQSPDataset CWQDataset MoleculeGPTDataset "
    "PascalVOCKeypoints WILLOWObjectClass",
    "its items are texts or sequences": "GitMolDataset InstructMolDataset ProteinMPNNDataset",
    "it downloads by means that gnnrun cannot check": "MedShapeNet",
    "it is a stream of events, and not a graph. Read its table with dataset=csv": "JODIEDataset MyketDataset GDELT "
    "ICEWS18 BitcoinOTC",
    "its split is of triples. Read its files with dataset=triples": "FB15k_237 WordNet18 WordNet18RR Wikidata5M "
    "RelLinkPredDataset",
    "it numbers its nodes anew in each process. Use dataset=aifb or dataset=triples": "Entities",
    "its labels belong to pairs of graphs": "GEDDataset PascalPF DBP15K",
    "it labels the nodes of many graphs": "PPI ShapeNet S3DIS AirfRANS Teeth3DS PCPNetDataset",
    "it holds many typed graphs": "OPFDataset",
    "it holds hypergraphs": "CornellTemporalHyperGraphDataset",
    "it has millions of graphs, and gnnrun holds all in memory": "PCQM4Mv2 HydroNet",
}
REASONS = {name: reason for reason, names in _UNUSABLE.items() for name in names.split()}
NO_OPTIONS = {
    "root": "the files go in data_dir",
    "force_reload": "the raw files are always read afresh",
}
PLAIN_TEXT = re.compile(r"[\w +-]+(\.[\w +-]+)*")
"""PyG puts its arguments into paths and addresses, and they must not lead out of either."""


def find_class(name: str) -> type:
    """Only what PyG lists as a data set can be named, so a config cannot reach any other code."""
    from torch_geometric import datasets

    if name in REASONS:
        raise InputError(f"PyG's {name} cannot be used, since {REASONS[name]}.")
    usable = [listed for listed in datasets.__all__ if listed not in REASONS]
    if name not in usable:
        raise InputError(f"PyG has no data set {name!r}. {suggest(name, usable)}")
    return getattr(datasets, name)


def checked_arguments(source: type, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """`arguments` as the class takes them. Raises for all that are unknown, missing or of the wrong type."""
    parameters = inspect.signature(source).parameters
    named = {key: found for key, found in parameters.items() if found.kind is not found.VAR_KEYWORD}
    takes_any = len(named) < len(parameters)
    options = [key for key in named if key not in NO_OPTIONS]
    annotations = typing.get_type_hints(source.__init__)  # type: ignore[misc]

    problems = [
        f"PyG's {source.__name__} needs +dataset.args.{key}=..."
        for key in options
        if named[key].default is named[key].empty and key not in arguments
    ]
    checked = {}
    for key, value in arguments.items():
        if key in NO_OPTIONS:
            problems.append(f"dataset.args.{key} cannot be set, since {NO_OPTIONS[key]}.")
        elif key not in options and not takes_any:
            problems.append(f"PyG's {source.__name__} has no argument dataset.args.{key}. {suggest(key, options)}")
        elif not _is_plain(value):
            problems.append(f"dataset.args.{key}={value} must be a plain name, and no path or address.")
        else:
            try:
                checked[key] = _adapter(annotations.get(key, Any)).validate_python(value)
            except ValidationError as error:
                demands = dict.fromkeys(found["msg"].removeprefix("Input should be ") for found in error.errors())
                problems.append(f"dataset.args.{key}={value} must be {' or '.join(demands)}.")
    if problems:
        raise InputError(*problems)
    return checked


def _is_plain(value: object) -> bool:
    if isinstance(value, list | dict):
        return all(map(_is_plain, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, str) or PLAIN_TEXT.fullmatch(value) is not None


def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True, coerce_numbers_to_str=True))
