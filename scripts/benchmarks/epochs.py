"""An epoch of each encoder and task beside its rival's, on the same data with the same sizes."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

from benchmarks import works
from benchmarks.cases import Case, Figures, Settings
from benchmarks.racing import added_megabytes, assemble, in_fork, our_side, race, their_side
from benchmarks.rivals.choice import rival_of
from benchmarks.works import Work

warnings.filterwarnings("ignore", message="Sparse")


def layers(settings: Settings) -> list[Case]:
    targets = [work for work in works.LAYERS if work.options != "layers=16"]
    return _cases(_time, works.LAYERS, settings, targets)


def encoders(settings: Settings) -> list[Case]:
    return _cases(_time, works.ENCODERS, settings)


def tasks(settings: Settings) -> list[Case]:
    return _cases(_time, works.TASKS, settings, [works.LINKS])


def another_shape(settings: Settings) -> list[Case]:
    return _cases(_time, works.ANOTHER_SHAPE, settings)


def bridge(settings: Settings) -> list[Case]:
    return _cases(_time, works.BRIDGE, settings)


def memory(settings: Settings) -> list[Case]:
    return _cases(_memory, works.MEMORY, settings, [work for work in works.MEMORY if work.model != "gcn"])


def _cases(measure: Callable, chosen: list[Work], settings: Settings, targets: Sequence[Work] = ()) -> list[Case]:
    """Input by input, so that each is read once."""
    names = dict.fromkeys(name for work in chosen for name in work.inputs)
    return [
        Case(f"`{work.line}`, {name}", partial(measure, work, name, settings), is_target=work in targets)
        for name in names
        for work in chosen
        if name in work.inputs
    ]


def _time(work: Work, name: str, settings: Settings) -> list[Figures]:
    experiment = assemble(f"{work.inputs[name]()} {work.line}")

    def side_by_side() -> tuple[float, float]:
        ours = our_side(experiment, settings)
        theirs = their_side(rival_of(experiment, work.model, work.task).epoch, settings)
        return race(ours, theirs, settings)

    ours, theirs = in_fork(side_by_side)
    return [Figures(1000 * ours, 1000 * theirs, work.against, "ms")]


def _memory(work: Work, name: str, settings: Settings) -> list[Figures]:
    experiment = assemble(f"{work.inputs[name]()} {work.line}")
    ours = added_megabytes(lambda: our_side(experiment, settings).epoch, settings)
    theirs = added_megabytes(lambda: rival_of(experiment, work.model, work.task).epoch, settings)
    return [Figures(ours, theirs, work.against, "MB", "memory")]
