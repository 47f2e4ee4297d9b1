"""A process that `trainer.processes=N` starts: `python -m gnnrun.runs.team FOLDER RANK SIZE`."""

import os
import sys
import warnings
from pathlib import Path

from gnnrun.processes.places import Place
from gnnrun.system.allocation import tune_memory
from gnnrun.system.lifetime import begin_imports, exit_with


def main(folder: Path, rank: int, size: int) -> int:
    leader = os.getppid()
    warnings.simplefilter("ignore")
    tune_memory()
    begin_imports()
    from gnnrun.processes.joining import joined_here  # torch must come after those settings.
    from gnnrun.runs.team.following import follow

    def require_leader() -> None:
        if os.getppid() != leader:
            sys.exit(1)

    with joined_here(Place(rank=rank, size=size, local_rank=rank), folder, require_leader) as team:
        follow(team)
    return 0


exit_with(lambda: main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])))
