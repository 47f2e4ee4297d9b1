"""summary.csv and report.html."""

import base64
from importlib import resources
from pathlib import Path

import jinja2

from gnnrun.runs.files import write_bytes, write_csv
from gnnrun.runs.folders import RunFolder
from gnnrun.runs.job import REPLICATES, Job, as_typed, flatten
from gnnrun.runs.summary import Summary
from gnnrun.runs.sweep_plots import draw_sweep

UNIMPORTANT = ("output_dir", "data_dir", "config_dirs", "device", "experiment", "variant")


def write_report(summary: Summary, folder: Path, command: str) -> None:
    """In a run's own folder the report shows that run's plots."""
    write_csv(folder / "summary.csv", summary.table)
    plots = sorted(folder.glob("*.png")) if RunFolder(folder).exists else draw_sweep(summary, folder)
    headings, cells = summary.display()
    template = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True).render(
        title=folder.name,
        command=command,
        summary=summary,
        headings=headings,
        cells=cells,
        plots={path.stem: base64.b64encode(path.read_bytes()).decode() for path in plots},
        notes=dict.fromkeys(note for result in summary.results for note in result.get("notes", [])),
        finished=[result for result in summary.results if result["status"] == "finished"],
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))


def compare(runs: list[RunFolder]) -> Summary:
    """Runs from different commands, set side by side on the options in which they differ."""
    configs = [run.result()["config"] for run in runs]
    flats = [flatten(config) for config in configs]
    keys = dict.fromkeys(key for flat in flats for key in flat if key not in UNIMPORTANT and "_target_" not in key)
    differing = [key for key in keys if len({as_typed(flat[key]) for flat in flats if flat.get(key) is not None}) > 1]

    def setting_of(flat: dict[str, object], axes: list[str]) -> tuple[str, ...]:
        return tuple(as_typed(flat.get(key)) for key in axes)

    axes: list[str] = []  # Another model brings other defaults: keep only the keys that tell more runs apart.
    for key in sorted(differing, key=lambda key: (not isinstance(configs[0].get(key), dict), key in REPLICATES)):
        if len({setting_of(flat, [*axes, key]) for flat in flats}) > len({setting_of(flat, axes) for flat in flats}):
            axes.append(key)
    swept = [dict(zip(axes, setting_of(flat, axes), strict=True)) for flat in flats]
    if len({tuple(values.values()) for values in swept}) < len(runs):
        swept = [values | {"sweep": run.result()["sweep"]} for values, run in zip(swept, runs, strict=True)]
    return Summary([(Job(config, values), run) for config, values, run in zip(configs, swept, runs, strict=True)])
