"""summary.csv and report.html."""

import base64
from collections import Counter
from importlib import resources
from pathlib import Path

import jinja2

from gnnrun.reports.plots.sweep import draw_sweep
from gnnrun.reports.summary import Summary
from gnnrun.store.files import write_bytes, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import REPLICATES, Job
from gnnrun.store.records import JobRecord
from gnnrun.store.spelling import GROUPS, as_typed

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
        damage=[run.damage_sentence() for run in summary.damaged],
        headings=headings,
        cells=cells,
        plots={path.stem: base64.b64encode(path.read_bytes()).decode() for path in plots},
        notes=dict.fromkeys(note for run in summary.runs if run.result for note in run.result.notes),
        finished=[run for run in summary.runs if run.status == "finished"],
    )
    write_bytes(folder / "report.html", page.encode(errors="replace"))


def compare(runs: list[RunFolder]) -> Summary:
    """Runs from different commands, set side by side on the options in which they differ."""
    records = [run.job_record() for run in runs]
    configs = [record.config for record in records]
    flats = [config.flatten() | code for config, code in zip(configs, _code_versions(records), strict=True)]
    keys = dict.fromkeys(key for flat in flats for key in flat if key not in UNIMPORTANT and "_target_" not in key)
    differing = [key for key in keys if len({as_typed(flat[key]) for flat in flats if key in flat}) > 1]

    def setting_of(flat: dict[str, object], axes: list[str]) -> tuple[str, ...]:
        return tuple(as_typed(flat.get(key)) for key in axes)

    axes: list[str] = []  # Another model brings other defaults: keep only the keys that tell more runs apart.
    for key in sorted(differing, key=lambda key: (key not in GROUPS, key in REPLICATES)):
        if len({setting_of(flat, [*axes, key]) for flat in flats}) > len({setting_of(flat, axes) for flat in flats}):
            axes.append(key)
    swept = [dict(zip(axes, setting_of(flat, axes), strict=True)) for flat in flats]
    if len({tuple(values.values()) for values in swept}) < len(runs):
        swept = [values | {"sweep": record.sweep} for values, record in zip(swept, records, strict=True)]
    return Summary([(Job(config, values), run) for config, values, run in zip(configs, swept, runs, strict=True)])


def _code_versions(records: list[JobRecord]) -> list[dict[str, str]]:
    """An option `code` for each run that has a module which was edited between the runs."""
    copies = [record.code.modules if record.code else {} for record in records]
    versions = Counter(name for name, _ in {(name, copy[name].sha256) for copy in copies for name in copy})
    edited = [sorted(copy[name].sha256[:6] for name in copy if versions[name] > 1) for copy in copies]
    return [{"code": "+".join(digests)} if digests else {} for digests in edited]
