"""Times gnnrun beside PyG and its own first release, and prints the worst ratio first. Run it on an idle machine."""

import argparse
import compileall
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from gnnrun.system.allocation import tune_memory

PLAIN_ENVIRONMENT = dict(os.environ)
tune_memory()  # Both sides of an epoch run in this process, so PyG gains from gnnrun's allocator too.

from benchmarks import commands, epochs, interfaces, readers  # noqa: E402
from benchmarks.cases import Row, Settings, median_rows, table  # noqa: E402
from benchmarks.processes import REPOSITORY  # noqa: E402

PARTS = {
    "layers": epochs.layers,
    "encoders": epochs.encoders,
    "tasks": epochs.tasks,
    "shape": epochs.another_shape,
    "bridge": epochs.bridge,
    "memory": epochs.memory,
    "usual": commands.against_usual_script,
    "commands": commands.against_release,
    "python": interfaces.cases,
    "readers": readers.cases,
    "largest": commands.largest,
}
USUAL_PARTS = [name for name in PARTS if name != "largest"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"default: {', '.join(USUAL_PARTS)}. There is also largest.")
    parser.add_argument("--only", default="", metavar="PATTERN", help="the cases whose names match, as in 'gat.*Photo'")
    parser.add_argument("--list", action="store_true", help="name the cases, and stop")
    parser.add_argument("--repeat", type=int, default=1, help="how many runs to take the median of")
    parser.add_argument("--busy", action="store_true", help="for a busy machine: processor time, on one thread")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="add the rows to this file, and report all in it")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"there is no part called {name}")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    for environment in (os.environ, PLAIN_ENVIRONMENT):
        environment["CUDA_VISIBLE_DEVICES"] = ""  # PyG's side runs on the CPU.
        if "GNNRUN_DATA" in environment:
            environment["GNNRUN_DATA"] = str(Path(environment["GNNRUN_DATA"]).resolve())
    settings = Settings(is_busy=arguments.busy, environment=PLAIN_ENVIRONMENT)
    cases = [case for name in arguments.parts or USUAL_PARTS for case in PARTS[name](settings)]
    cases = [case for case in cases if re.search(arguments.only, case.name)]
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return

    compileall.compile_dir(REPOSITORY / "gnnrun", quiet=1)  # As pip does, and has done for PyG.
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch, "rows.jsonl") if arguments.keep is None else arguments.keep.resolve()
        record.touch()
        os.chdir(scratch)
        for case in cases * arguments.repeat:
            for row in case.rows():
                print(row.as_markdown(), file=sys.stderr, flush=True)
                with record.open("a") as file:
                    print(json.dumps(row._asdict()), file=file)
        rows = [Row(**json.loads(line)) for line in record.read_text().splitlines()]
    print(table(median_rows(rows)))


main()
