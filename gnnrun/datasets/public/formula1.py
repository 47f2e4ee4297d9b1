"""The Ergast tables of Formula 1 since 1950, with the three questions about drivers that RelBench asks of them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from gnnrun.data.history import History
from gnnrun.data.records import Dataset, Record
from gnnrun.datasets.download.fetching import require_files, unreadable
from gnnrun.datasets.own.schema.reading import SchemaFiles, read_tables
from gnnrun.datasets.own.schema.spec import EXAMPLES, checked_schema
from gnnrun.options import FilePath

Question = Literal["dnf", "top3", "position"]

PUBLISHER = "the CSV export of the Ergast database"
VAL_START = pd.Timestamp("2005-01-01")
TEST_START = pd.Timestamp("2010-01-01")
MOST_STEPS = 40
WINDOW_DAYS: dict[Question, int] = {"dnf": 30, "top3": 30, "position": 60}
FINISHED = 1
"""The `statusId` of a driver who finished on the leader's lap."""

OF_AN_ENTRY = {"raceId": "races", "driverId": "drivers", "constructorId": "constructors"}
OF_A_DRIVER = {"raceId": "races", "driverId": "drivers"}
OF_A_TEAM = {"raceId": "races", "constructorId": "constructors"}
STANDING = ["points", "position", "wins"]
TABLES: dict[str, dict[str, Any]] = {
    "circuits": {"id": "circuitId", "features": ["lat", "lng", "alt"]},
    # A driver's permanent number and code were given out from 2014 on, and so tell who would still race by then.
    "drivers": {"id": "driverId", "features": ["dob", "nationality"]},
    "constructors": {"id": "constructorId", "features": ["nationality"]},
    "races": {"id": "raceId", "time": "date", "links": {"circuitId": "circuits"}, "features": ["round"]},
    "results": {
        "id": "resultId",
        "time": "races",
        "links": OF_AN_ENTRY,
        "features": ["grid", "position", "positionOrder", "points", "laps", "finished"],
    },
    "qualifying": {"id": "qualifyId", "time": "date", "links": OF_AN_ENTRY, "features": ["position"]},
    "driver_standings": {"id": "driverStandingsId", "time": "races", "links": OF_A_DRIVER, "features": STANDING},
    "constructor_standings": {
        "id": "constructorStandingsId",
        "time": "races",
        "links": OF_A_TEAM,
        "features": STANDING,
    },
    "constructor_results": {"id": "constructorResultsId", "time": "races", "links": OF_A_TEAM, "features": ["points"]},
}


@dataclass(frozen=True, kw_only=True)
class Formula1(Dataset):
    """An example is a driver who takes part within the window after some day.

    dnf        30 days   whether the driver fails to finish any race on the leader's lap
    top3       30 days   whether the driver qualifies among the first three
    position   60 days   the driver's mean place
    """

    label: Question = "dnf"
    data_dir: FilePath

    def read(self) -> Record:
        frames = self._read_frames()
        frames[EXAMPLES] = _examples(self.label, frames)
        label_type = "number" if self.label == "position" else "class"
        of_examples = {
            "table": "drivers",
            "id": "driverId",
            "time": "date",
            "label": self.label,
            "label_type": label_type,
        }
        schema = checked_schema(
            {
                "tables": {name: spec | {"path": ""} for name, spec in TABLES.items()},
                EXAMPLES: of_examples | {"path": "", "split": "split"},
            }
        )
        record = read_tables(SchemaFiles(schema=schema, sources=frames, drops_label_copies=False))
        assert isinstance(record, History) and record.examples is not None and record.examples.labels is not None
        labels = replace(record.examples.labels, metric="mae" if self.label == "position" else "roc_auc")
        return replace(record, examples=replace(record.examples, labels=labels), notes=(), inferred_options={})

    def _read_frames(self) -> dict[str, pd.DataFrame]:
        folder = Path(self.data_dir, "formula1")
        paths = {name: require_files(folder, f"{name}.csv", PUBLISHER)[0] for name in TABLES}
        try:
            frames = {name: pd.read_csv(path, na_values=["\\N"]) for name, path in paths.items()}
            races = frames["races"]
            races["date"] = pd.to_datetime(races["date"] + " " + races.pop("time").fillna("00:00:00"))
            race_starts = races.set_index("raceId")["date"]
            results, qualifying = frames["results"], frames["qualifying"]
            results["date"] = results["raceId"].map(race_starts)
            results["finished"] = (results["statusId"] == FINISHED).astype(int)
            qualifying["date"] = qualifying["raceId"].map(race_starts) - pd.Timedelta(days=1)
        except (KeyError, ValueError) as error:
            raise unreadable("Formula 1", folder, error) from error
        return frames


def _examples(question: Question, frames: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The days are a window apart: back from the start of validation, and on from that of each later part."""
    window = pd.Timedelta(days=WINDOW_DAYS[question])
    entries = frames["qualifying" if question == "top3" else "results"]
    days = {
        "train": pd.date_range(VAL_START - window, frames["results"]["date"].min(), freq=-window),
        "val": pd.date_range(VAL_START, TEST_START - window, freq=window)[:MOST_STEPS],
        "test": pd.date_range(TEST_START, periods=MOST_STEPS, freq=window),
    }
    examples = []
    for part, of_part in days.items():
        asked = pd.DataFrame({"as_of": of_part.sort_values().astype(entries["date"].dtype)})
        entered = pd.merge_asof(
            entries.sort_values("date"),
            asked,
            left_on="date",
            right_on="as_of",
            tolerance=window,
            allow_exact_matches=False,
        )
        examples.append(_answers(question, entered).rename(question).reset_index().assign(split=part))
    return pd.concat(examples).rename(columns={"as_of": "date"})


def _answers(question: Question, entered: pd.DataFrame) -> pd.Series:
    by_example = entered.groupby(["driverId", "as_of"])
    match question:
        case "dnf":
            return 1 - by_example["finished"].min()
        case "top3":
            return (by_example["position"].min() <= 3).astype(int)
        case "position":
            return by_example["positionOrder"].mean()
