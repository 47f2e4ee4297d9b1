"""0.1.0 knew a graphon by the bits of its labels, which differ between processors. Now it is known by its options."""

from typing import Any


def upgrade_fingerprints(record: dict[str, Any]) -> None:
    """`record` is that of a run, a sweep or a search."""
    if "data_fingerprint" in record:
        record["data_fingerprint"] = _today(record["data_fingerprint"], record["config"])
    for job in record.get("jobs", ()):
        job["fingerprint"] = _today(job["fingerprint"], job["config"])
    if "bases" in record:
        pairs = zip(record["fingerprints"], record["bases"], strict=True)
        record["fingerprints"] = [_today(fingerprint, base["config"]) for fingerprint, base in pairs]


def _today(fingerprint: str, config: dict[str, Any]) -> str:
    options = config["dataset"]
    if options["_target_"] != "gnnrun.data.generated.Graphon":
        return fingerprint
    density = float(options["density"])
    noise = float(options["noise"])
    return f"graphon {options['kind']} {options['size']} {density} {noise} {options['graph_seed']}"
