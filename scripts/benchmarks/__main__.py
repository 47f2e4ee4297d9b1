"""Times gnnrun beside PyG and its own first release, and prints the worst ratio first. Run it on an idle machine."""

import argparse
import compileall
import json
import os
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

from gnnrun.system.allocation import tune_memory

PLAIN_ENVIRONMENT = dict(os.environ)
tune_memory()  # Both sides of an epoch run in this process, so PyG gains from gnnrun's allocator too.

from benchmarks.cases import Case, Row, Settings, median_rows, table  # noqa: E402
from benchmarks.parts import HALVES, PARTS, USUAL_PARTS, cases_of  # noqa: E402
from benchmarks.processes import REPOSITORY  # noqa: E402
from benchmarks.racing import ALL_THREADS  # noqa: E402

PARTS_HELP = (
    f"default: {', '.join(USUAL_PARTS)}. Of those, `targets` has the cases with a stated goal, and `rest` the others. "
    "There is also largest."
)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/benchmark", description=__doc__)
    parser.add_argument("parts", nargs="*", help=PARTS_HELP)
    parser.add_argument("--only", default="", metavar="PATTERN", help="the cases whose names match, as in 'gat.*Photo'")
    parser.add_argument("--list", action="store_true", help="name the cases, and stop")
    parser.add_argument("--repeat", type=int, default=1, help="how many runs to take the median of")
    parser.add_argument("--busy", action="store_true", help="for a busy machine: processor time, on one thread")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="add the rows to this file, and report all in it")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS | HALVES:
            parser.error(f"there is no part called {name}")
    return arguments


def measure(case: Case, record: Path) -> bool:
    """Whether it worked. A failure is printed, so that it does not cost the figures of all other cases."""
    try:
        for row in case.rows():
            print(row.as_markdown(), file=sys.stderr, flush=True)
            with record.open("a") as file:
                print(json.dumps(row._asdict()), file=file)
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    arguments = parse_arguments()
    for environment in (os.environ, PLAIN_ENVIRONMENT):
        environment["CUDA_VISIBLE_DEVICES"] = ""  # PyG's side runs on the CPU.
        if "GNNRUN_DATA" in environment:
            environment["GNNRUN_DATA"] = str(Path(environment["GNNRUN_DATA"]).resolve())
    settings = Settings(is_busy=arguments.busy, environment=PLAIN_ENVIRONMENT)
    cases = [case for name in arguments.parts or USUAL_PARTS for case in cases_of(name, settings)]
    cases = [case for case in cases if re.search(arguments.only, case.name)]
    if arguments.list:
        print(*(case.name for case in cases), sep="\n")
        return

    started = time.perf_counter()
    compileall.compile_dir(REPOSITORY / "gnnrun", quiet=1)  # As pip does, and has done for PyG.
    with tempfile.TemporaryDirectory() as scratch:
        record = Path(scratch, "rows.jsonl") if arguments.keep is None else arguments.keep.resolve()
        record.touch()
        os.chdir(scratch)
        failed = [case.name for case in cases * arguments.repeat if not measure(case, record)]
        rows = [Row(**json.loads(line)) for line in record.read_text().splitlines()]
    print(table(median_rows(rows)))
    how = "processor time on one thread" if settings.is_busy else f"time on the clock, with {ALL_THREADS} threads"
    print(f"\nThe figures are {how}. Measuring took {time.perf_counter() - started:.0f} s.", file=sys.stderr)
    if failed:
        sys.exit(f"These failed: {'; '.join(failed)}")


main()
