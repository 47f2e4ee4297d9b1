"""What a search chose in each of its cells, and how."""

from gnnrun.errors import counted
from gnnrun.store.folders import SearchFolder
from gnnrun.store.trials.cells import Cell
from gnnrun.store.trials.log import Trial, TrialLog

FOLD = "split.fold"


class SearchSummary:
    """Reads a search's trials once, whether or not it has ended."""

    def __init__(self, folder: SearchFolder) -> None:
        log = TrialLog(folder, folder.record())
        self.folder = folder
        self.record = log.record
        self.cells = log.cells
        self._trials = [list(log.ended(cell).values()) for cell in log.cells]
        self._best = [log.best(cell) for cell in log.cells]

    def trials(self, cell: Cell) -> list[Trial]:
        return self._trials[cell.number]

    def best(self, cell: Cell) -> Trial | None:
        return self._best[cell.number]

    def protocol(self) -> list[str]:
        """How the winners were chosen and scored, in sentences for a paper."""
        budget = counted(self.record.trials, "trial")
        subject = "The search" if len(self.cells) == 1 else f"Each of the {len(self.cells)} searches"
        sentences = [
            f"{subject} had a budget of {budget}, scored on validation alone. Its winner is tested on fresh seeds, "
            "with the split that chose it."
        ]
        if FOLD in self.record.each:
            sentences.append("Each fold has its own search, since its validation part holds test items of the others.")
        elif self.record.leaves_out_folds:
            fold = next(base.config.fold for base in self.record.bases if base.config.fold is not None)
            sentences.append(
                f"Only {FOLD}={fold} is used, since the other folds test items that helped to choose. "
                f"With {FOLD}=all, each fold gets a search of its own."
            )
        return sentences
