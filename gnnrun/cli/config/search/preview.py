"""What `gnnrun tune --cfg job` says of a search, above the job that it starts from."""

from gnnrun.errors import counted
from gnnrun.store.followers import filled
from gnnrun.store.records import Choices, Interval
from gnnrun.store.spelling import as_typed
from gnnrun.store.trials.cells import make_cells
from gnnrun.sweeps.search.request import SearchRequest


def summary_of(request: SearchRequest) -> list[str]:
    cells = make_cells(request.bases, request.space, request.each)
    budget = f"up to {counted(request.trials, 'trial')} and {counted(request.reruns, 'rerun')}"
    lines = [f"A search of {counted(len(cells), 'cell')}, with {budget} in each.", *request.notes]
    for number, cell in enumerate(cells, start=1):
        axes = " ".join(f"{key}={_spelled(axis)}" for key, axis in cell.axes.items())
        label = f" ({cell.label})" if cell.values else ""
        lines.append(f"{number}{label}: {axes or 'one setting'}")
    if any(base.config.fold == "all" for base in request.bases):
        lines.append("With split.fold=all, each of these is a cell for every fold.")
    followers = [base.followers for base in request.bases if base.followers is not None]
    for own in followers:
        written = {key: f"${{{key}}}" for key in own.sources}
        lines += [f"Follows: {key}={as_typed(filled(template, written))}" for key, template in own.templates.items()]
    return [*dict.fromkeys(lines), "Below is the first cell, with the first value of each searched option."]


def _spelled(axis: Choices | Interval) -> str:
    if isinstance(axis, Choices):
        return ",".join(map(as_typed, axis.choices))
    interval = f"interval({axis.low},{axis.high})"
    interval = f"int({interval})" if axis.is_whole else interval
    return f"tag(log,{interval})" if axis.log else interval
