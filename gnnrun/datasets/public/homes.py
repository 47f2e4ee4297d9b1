"""Smart-home logs in their publishers' formats."""

import gzip
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Labels
from gnnrun.data.sensors import Events
from gnnrun.datasets.download.fetching import require_files
from gnnrun.datasets.own.events import events_of
from gnnrun.errors import InputError, counted
from gnnrun.options import Count, FilePath, Positive
from gnnrun.tables import cells
from gnnrun.tables.table import Table, TableOptions


@dataclass(kw_only=True)
class Home(Dataset):
    path: FilePath | None = None
    window: Count = 30
    stride: Count = 5
    gap: Positive | None = None
    data_dir: FilePath

    def events(self, table: Table, time: np.ndarray, labels: Labels | None, notes: list[str]) -> Events:
        order = np.argsort(time, kind="stable")
        fields: dict[str, Any] = {
            "time": time[order],
            "dated": True,
            "window": self.window,
            "stride": self.stride,
            "notes": notes,
        }
        return events_of(table.take(order), "sensor", "value", self.gap, labels=labels and labels.take(order), **fields)


@dataclass(kw_only=True)
class CASAS(Home):
    """Lines of `date time sensor value`, some followed by `Activity begin` or `Activity end`; or lines of
    `date time place place value Activity`, all labelled."""

    home: Literal["al-home", "adlnormal"] = "al-home"

    def read(self) -> Events:
        path = Path(
            self.path
            or require_files(Path(self.data_dir, f"casas-{self.home}"), "data*", "https://casas.wsu.edu/datasets/")[0]
        )
        lines = _fields(path, r"\s+")
        marked = any(fields[-1] in ("begin", "end") for fields in lines.values())
        two_names = not marked and all(len(fields) == 6 for fields in lines.values())
        rows, under_way = {}, []
        for line, fields in lines.items():
            if len(fields) < 4:
                raise InputError(
                    f"{path.name}, line {line}: {' '.join(fields)[:60]!r} is not `date time sensor value`."
                )
            sensor, value, rest = (
                (f"{fields[2]}/{fields[3]}", fields[4], fields[5:]) if two_names else (fields[2], fields[3], fields[4:])
            )
            activity = " ".join(rest[:-1] if marked else rest)
            under_way += [activity] * (marked and rest[-1:] == ["begin"])
            rows[line] = (
                f"{fields[0]} {fields[1]}",
                sensor,
                value,
                (under_way[-1] if under_way else "") if marked else activity,
            )
            if marked and rest[-1:] == ["end"] and activity in under_way:
                under_way.remove(activity)
        table = _table(rows, ["time", "sensor", "value", "label"], path)
        codes, classes, _ = cells.categories(table, "label")
        return self.events(
            table,
            cells.seconds(table, "time"),
            Labels(codes, tuple(classes), metric="accuracy") if classes else None,
            [],
        )


@dataclass(kw_only=True)
class Ordonez(Home):
    """Each interval of a sensor becomes an ON and an OFF event, labelled with the activity under way at the time."""

    home: Literal["A", "B"] = "B"

    def read(self) -> Events:
        source = "https://archive.ics.uci.edu/dataset/271"
        path = Path(
            self.path
            or require_files(Path(self.data_dir, "uci-adl-ordonez"), f"Ordonez{self.home}_Sensors.txt", source)[0]
        )
        spans, start, end = _intervals(path, ["location", "type", "place"])
        names = spans["location"] + "/" + spans["place"]  # Home B has three sensors called Door.
        both = pd.concat([pd.DataFrame({"sensor": names, "value": value}) for value in ("ON", "OFF")])
        time, labels = np.append(start, end), None
        notes: list[str] = []
        if (diary := path.with_name(path.name.replace("Sensors", "ADLs"))) != path and diary.exists():
            activities, begun, ended = _intervals(diary, ["label"])
            codes, classes, _ = cells.categories(activities, "label")
            values = np.full(len(time), -1)
            for row in np.argsort(begun, kind="stable"):  # Where two overlap, the later one wins.
                values[(time >= begun[row]) & (time <= ended[row])] = codes[row]
            labels = Labels(values, tuple(classes), metric="accuracy")
            if backwards := int((ended < begun).sum()):
                notes.append(f"Left out {counted(backwards, 'activity row')} that end before they start.")
        return self.events(Table(both, path, TableOptions()), time, labels, notes)


def _fields(path: Path, separator: str) -> dict[int, list[str]]:
    """By line number."""
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            lines = {number: re.split(separator, line.strip()) for number, line in enumerate(file, 1) if line.strip()}
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path} ({error}).") from error
    if not lines:
        raise InputError(f"{path.name} is empty.")
    return lines


def _intervals(path: Path, columns: list[str]) -> tuple[Table, np.ndarray, np.ndarray]:
    rows = {line: fields for line, fields in _fields(path, r"\s*\t\s*").items() if fields[0][:1].isdigit()}
    if bad := [line for line, fields in rows.items() if len(fields) != 2 + len(columns)] or ([] if rows else [1]):
        raise InputError(f"{path.name}, line {bad[0]} must hold start, end, {', '.join(columns)}, between tabs.")
    table = _table(rows, ["start", "end", *columns], path)
    return table, cells.seconds(table, "start"), cells.seconds(table, "end")


def _table(rows: dict[int, Any], columns: list[str], path: Path) -> Table:
    return Table(pd.DataFrame(list(rows.values()), list(rows), columns, dtype="str"), path, TableOptions())
