"""What is fitted on a history, and saved with the run."""

from dataclasses import dataclass
from typing import Literal

from gnnrun.data.features.states import Cycle
from gnnrun.graphs.history.ages import AgeScale
from gnnrun.graphs.history.columns import GroupState
from gnnrun.graphs.history.sources import PastLabels
from gnnrun.graphs.history.summary import SummaryState


@dataclass(frozen=True, eq=False, kw_only=True)
class HistoryState:
    kind: Literal["history"] = "history"
    dated: bool
    directed: bool
    ages: AgeScale
    cycles: list[Cycle]
    """Those that the examples' times go through."""
    relations: list[str]
    link_types: list[str]
    node_types: list[str]
    past_labels: PastLabels
    groups: dict[str, GroupState]
    own_groups: list[str]
    """Those that an example reads of its own link, or of its row in the table of examples."""
    summaries: dict[str, SummaryState]
    """For each relation along which training's examples had neighbours."""
    of_pairs: SummaryState | None
    """If the examples are pairs of nodes."""
    label_copies: list[str]
    """The features that were left out."""

    @property
    def graph_groups(self) -> list[str]:
        """Those whose columns the nodes of a tree have."""
        return [name for name, group in self.groups.items() if group.owner != "examples"]
