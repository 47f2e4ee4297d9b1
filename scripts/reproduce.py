"""Runs recipes and rewrites their rows in docs/results.md. Other arguments, such as device=cpu, go to gnnrun.

The runs go one after another in this process, whose processor time is recorded. That changes little on a busy machine.
"""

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
START = "<!-- scripts/reproduce writes from here -->\n"
END = "<!-- to here -->\n"
HEADER = "| Recipe | Setting | Ours | Published | Protocol | Time |\n|---|---|---|---|---|---|\n"


def cell(row: Row, recipe: dict) -> str:
    keys = recipe.get("shows", [f"test/{row.score.shown[0]}"])
    if "beside" in recipe:  # A reference's value of the same metric, which may differ from row to row.
        keys = [*keys, f"{recipe['beside']}/{row.score.shown[0]}"]
    parts = [f"{key.removeprefix('test/').replace('/', ' ')} {spread(row.mean(key), row.sd(key))}" for key in keys]
    if recipe.get("versus_baseline"):
        ours, theirs = (row.values(key) for key in keys)
        mean, low, high = t_interval(ours - theirs, overlap(list(row.resamples.values())))
        parts[1] = f"less the baseline {mean:+.3f} [{low:+.3f}, {high:+.3f}]"
    return "; ".join(parts)


def run(name: str, recipe: dict, overrides: list[str]) -> list[str]:
    started = time.process_time()
    results = gnnrun.run(f"experiment={name}", "jobs=1", *recipe.get("overrides", []), *overrides)
    if results.report.unfinished:
        raise InputError("Some of its runs failed.")
    if "figure" in recipe:
        shutil.copy(results.folder / f"{recipe['figure']}.png", PAGE.parent / "images" / f"{name}.png")
    about = [recipe.get("published", ""), recipe["protocol"], f"{time.process_time() - started:.0f} s"]
    rows = [row for row in results.report.rows if recipe.get("only", {}).items() <= row.setting.items()]
    lines = []
    for row in rows:
        setting = row.label if row.setting else ""
        lines.append(f"| `{name}` | {setting} | {cell(row, recipe)} | {' | '.join(about)} |\n")
        about = ["", "", ""]  # Only the recipe's first row says it.
    return lines


def write(sections: dict, name: str, lines: list[str]) -> None:
    """Puts `lines` in place of the recipe's rows, and keeps those of the other recipes."""
    with FileLock(ROOT / "outputs" / ".results.lock"):
        before, table, after = re.split(f"{START}|{END}", PAGE.read_text(encoding="utf-8"))
        old_lines = table.splitlines(keepends=True)
        text = ""
        for title, recipes in sections.items():
            text += f"\n## {title}\n\n{HEADER}"
            for recipe in recipes:
                kept = [line for line in old_lines if line.startswith(f"| `{recipe}` ")]
                text += "".join(lines if recipe == name else kept)
        PAGE.write_text(f"{before}{START}{text}\n{END}{after}", encoding="utf-8")


def main(arguments: list[str]) -> int:
    sections = yaml.safe_load((ROOT / "scripts" / "recipes.yaml").read_bytes())
    recipes = {name: recipe for section in sections.values() for name, recipe in section.items()}
    names = [word for word in arguments if "=" not in word]
    overrides = [word for word in arguments if "=" in word]
    for name in names:
        if name not in recipes:
            print(f"There is no recipe called {name}. {suggest(name, list(recipes))}", file=sys.stderr)
            return 2
    if not names:
        names = list(recipes)
    status = 0
    for name in names:
        try:
            write(sections, name, run(name, recipes[name], overrides))
        except InputError as error:
            status = 1
            print(f"{name} keeps its old rows: {error}", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
