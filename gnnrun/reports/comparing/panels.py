"""The rows of a summary by data set. A panel is a column of the pivot, and a section of report.html."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import PurePath

from gnnrun.reports.rows import DATA_AXES, Row
from gnnrun.store.questions import question
from gnnrun.store.spelling import spell


@dataclass(frozen=True, eq=False)
class Panel:
    """Rows that are compared with each other, and those that would be if they had a finished run."""

    name: str
    """Short and unique, such as `texas` or `homophily=0.2`."""
    rows: list[Row]
    axes: list[str]
    """The swept keys that do not name the panel."""

    @property
    def scored(self) -> list[Row]:
        return [row for row in self.rows if row.runs]

    @property
    def metric(self) -> str:
        """What its rows are compared on. Empty if no run has finished."""
        return self.scored[0].main_metric if self.scored else ""

    @property
    def best(self) -> Row | None:
        return next((row for row in self.rows if row.is_best), None)

    @property
    def reference(self) -> Row | None:
        return next((row for row in self.rows if row.is_reference), None)

    @property
    def rivals(self) -> list[Row]:
        return [row for row in self.scored if not row.is_reference]

    def setting(self, row: Row) -> dict[str, str]:
        """A row's setting, without what names the panel."""
        return {key: value for key, value in row.setting.items() if key in self.axes}

    def label(self, row: Row) -> str:
        return spell(self.setting(row)) or row.config.model.choice


def make_panels(rows: list[Row], axes: list[str]) -> list[Panel]:
    groups = _group_by_data(rows)
    data_axes = [axis for axis in axes if _names_the_data(axis, groups)]
    other_axes = [axis for axis in axes if axis not in data_axes]
    panels = [Panel(_name(group, data_axes, rows), group, other_axes) for group in groups]

    panels = _told_apart(panels, [panel.metric for panel in panels])
    return _told_apart(panels, [f"#{number}" for number in range(1, len(panels) + 1)])


def _group_by_data(rows: list[Row]) -> list[list[Row]]:
    """A row without a finished run has only its options to go by, and joins the rows that have the same."""
    asked = {row: spell(question(row.config)) for row in rows}
    contest_of: dict[object, tuple[int, str]] = {}
    for row in rows:
        if row.runs:
            contest_of.setdefault(asked[row], (row.question, row.main_metric))
            contest_of.setdefault((asked[row], row.config.task.choice), (row.question, row.main_metric))

    groups: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if row.runs:
            groups[row.question, row.main_metric].append(row)
        else:
            of_any_task = contest_of.get(asked[row], asked[row])
            groups[contest_of.get((asked[row], row.config.task.choice), of_any_task)].append(row)
    return list(groups.values())


def _names_the_data(axis: str, groups: list[list[Row]]) -> bool:
    """Whether the key has one value in each group, and is of the kind that picks data."""
    if len(groups) < 2:
        return False
    if axis == "data":
        return True
    return axis.startswith(DATA_AXES) and all(len({row.setting.get(axis) for row in group}) == 1 for group in groups)


def _name(group: list[Row], data_axes: list[str], all_rows: list[Row]) -> str:
    row = next((row for row in group if row.runs), group[0])
    words = []
    for axis in data_axes:
        value = row.setting.get(axis, "null")
        if value in ("", "null"):
            continue
        if PurePath(value).is_absolute():
            words.append(_short_path(value, {other.setting.get(axis, "") for other in all_rows}))
        elif "." in axis and axis != "dataset.name":
            words.append(f"{axis.partition('.')[2]}={value}")
        else:
            words.append(value)
    return " ".join(words) or row.config.dataset.choice


def _short_path(path: str, all_paths: set[str]) -> str:
    """As few of its last parts as tell it from the others."""
    parts = PurePath(path).parts
    for count in range(1, len(parts)):
        if not any(PurePath(other).parts[-count:] == parts[-count:] for other in all_paths - {path}):
            return str(PurePath(*parts[-count:]))
    return path


def _told_apart(panels: list[Panel], suffixes: list[str]) -> list[Panel]:
    """Panels that share a name get their suffixes."""
    counts = Counter(panel.name for panel in panels)
    return [
        replace(panel, name=f"{panel.name} {suffix}".strip()) if counts[panel.name] > 1 else panel
        for panel, suffix in zip(panels, suffixes, strict=True)
    ]
