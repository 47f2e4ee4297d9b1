"""The parts of the benchmark, by the names that the command line takes."""

from benchmarks import commands, epochs, histories, interfaces, large_graph, readers, servers, usual
from benchmarks.cases import Case, Settings

PARTS = {
    "layers": epochs.layers,
    "encoders": epochs.encoders,
    "tasks": epochs.tasks,
    "shape": epochs.another_shape,
    "bridge": epochs.bridge,
    "memory": epochs.memory,
    "usual": usual.cases,
    "commands": commands.cases,
    "python": interfaces.cases,
    "readers": readers.cases,
    "servers": servers.cases,
    "largest": lambda settings: [
        case for part in (commands, readers, histories, large_graph) for case in part.largest(settings)
    ],
}
USUAL_PARTS = [name for name in PARTS if name != "largest"]
HALVES = {"targets": True, "rest": False}
"""Of the usual parts, the cases that gnnrun has a stated goal for, and the others."""


def cases_of(part: str, settings: Settings) -> list[Case]:
    if part in PARTS:
        return PARTS[part](settings)
    return [case for name in USUAL_PARTS for case in PARTS[name](settings) if case.is_target == HALVES[part]]
