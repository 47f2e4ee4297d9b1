"""Bringing the stored fingerprints of generated graphons up to today's format.

Formats 1 and 2 knew a graphon by the bits of its labels, which differ between processors. Format 3 knows it by its
options.
"""

from typing import Any

GRAPHON = "gnnrun.data.generated.Graphon"
"""The class, as those formats name it."""


def upgrade_fingerprints(record: dict[str, Any]) -> None:
    """Changes the record of a run, a sweep or a search in place, before its classes are renamed."""
    if "data_fingerprint" in record:
        record["data_fingerprint"] = _upgraded(record["data_fingerprint"], record["config"])
    for job in record.get("jobs", ()):
        job["fingerprint"] = _upgraded(job["fingerprint"], job["config"])
    if "bases" in record:
        pairs = zip(record["fingerprints"], record["bases"], strict=True)
        record["fingerprints"] = [_upgraded(fingerprint, base["config"]) for fingerprint, base in pairs]


def _upgraded(fingerprint: str, config: dict[str, Any]) -> str:
    options = config["dataset"]
    if options["_target_"] != GRAPHON:
        return fingerprint
    density = float(options["density"])
    noise = float(options["noise"])
    return f"graphon {options['kind']} {options['size']} {density} {noise} {options['graph_seed']}"
