"""Refusing data of a kind that a task does not take, and naming a task that does."""

from typing import NamedTuple

from gnnrun.data.history import History
from gnnrun.data.records import Collection, Network, Ratings, Record
from gnnrun.data.sensors import Events, Scans, Series
from gnnrun.errors import InputError


class Kind(NamedTuple):
    """What some data is, in the user's words, and a task that accepts it as it is."""

    name: str
    task: str


def wrong_kind(need: str, record: Record, further_advice: str = "") -> InputError:
    """`need` is a clause such as `This task needs one network`. `further_advice` continues the last sentence."""
    if isinstance(record, History):
        return InputError(
            f"{need}, and this data has times. Use task=node, edge or link, or leave them aside with dataset.time=none."
        )
    kind = _kind_of(record)
    if kind is None:
        return InputError(f"{need}, and the data set gave a {type(record).__name__}.")
    return InputError(f"{need}, and this data is {kind.name}. Use task={kind.task}{further_advice}.")


def _kind_of(record: Record) -> Kind | None:
    """None for a kind of record that a user has made up."""
    match record:
        case Network():
            return Kind("one network", _task_for_network(record))
        case Collection():
            return Kind("many graphs", "contrast" if record.labels is None else "graph")
        case Series():
            return Kind("a recording", "forecast" if record.labels is None else "graph")
        case Events():
            return Kind("a log of events", "graph")
        case Scans():
            return Kind("WiFi scans", "locate")
        case Ratings():
            return Kind("clicks", "recommend") if record.are_clicks else Kind("ratings", "rating")
    return None


def _task_for_network(network: Network) -> str:
    if network.labels is not None:
        return "node"
    return "link" if network.link_index.size else "contrast"
