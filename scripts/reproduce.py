"""Runs recipes and rewrites their rows in docs/results.md. Other arguments, such as jobs=2, go to gnnrun."""

import re
import shutil
import sys
import time
from pathlib import Path

import yaml
from filelock import FileLock

import gnnrun
from gnnrun.errors import InputError, suggest
from gnnrun.reports.intervals import overlap, t_interval
from gnnrun.reports.numbers import spread
from gnnrun.reports.rows import Row

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "results.md"
START, END = "<!-- scripts/reproduce writes from here -->\n", "<!-- to here -->\n"
HEADER = "| Recipe | Setting | Ours | Published | Protocol | Time |\n|---|---|---|---|---|---|\n"


def cell(row: Row, recipe: dict) -> str:
    keys = recipe.get("shows") or [f"test/{row.score.shown[0]}"]
    parts = [f"{key.removeprefix('test/').replace('/', ' ')} {spread(row.mean(key), row.sd(key))}" for key in keys]
    if recipe.get("versus_baseline"):
        ours, theirs = (row.values(key) for key in keys)
        mean, low, high = t_interval(ours - theirs, overlap(list(row.resamples.values())))
        parts[1] = f"less the baseline {mean:+.3f} [{low:+.3f}, {high:+.3f}]"
    return "; ".join(parts)


def run(name: str, recipe: dict, overrides: list[str]) -> list[str]:
    started = time.monotonic()
    results = gnnrun.run(f"experiment={name}", *recipe.get("overrides", []), *overrides)
    if results.report.unfinished:
        raise InputError("Some of its runs failed.")
    if "figure" in recipe:
        shutil.copy(results.folder / f"{recipe['figure']}.png", PAGE.parent / "images" / f"{name}.png")
    about = [recipe.get("published", ""), recipe["protocol"], f"{time.monotonic() - started:.0f} s"]
    rows = [row for row in results.report.rows if recipe.get("only", {}).items() <= row.setting.items()]
    return [
        f"| `{name}` | {row.label * bool(row.setting)} | {cell(row, recipe)} | "
        f"{' | '.join([''] * 3 if index else about)} |\n"
        for index, row in enumerate(rows)
    ]


def write(sections: dict, name: str, lines: list[str]) -> None:
    with FileLock(ROOT / "outputs" / ".results.lock"):
        before, table, after = re.split(f"{START}|{END}", PAGE.read_text(encoding="utf-8"))
        rows = [line for line in table.splitlines(keepends=True) if not line.startswith(f"| `{name}` ")] + lines
        blocks = (
            f"\n## {title}\n\n{HEADER}"
            + "".join(row for key in recipes for row in rows if row.startswith(f"| `{key}` "))
            for title, recipes in sections.items()
        )
        PAGE.write_text(before + START + "".join(blocks) + "\n" + END + after, encoding="utf-8")


def main(arguments: list[str]) -> int:
    sections = yaml.safe_load((ROOT / "scripts" / "recipes.yaml").read_bytes())
    recipes = {name: recipe for section in sections.values() for name, recipe in section.items()}
    names, overrides = ([word for word in arguments if ("=" in word) == wanted] for wanted in (False, True))
    for name in (name for name in names if name not in recipes):
        print(f"There is no recipe called {name}. {suggest(name, list(recipes))}", file=sys.stderr)
        return 2
    failed = 0
    for name in names or recipes:
        try:
            write(sections, name, run(name, recipes[name], overrides))
        except InputError as error:
            failed += 1
            print(f"{name} keeps its old rows: {error}", file=sys.stderr)
    return min(failed, 1)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
