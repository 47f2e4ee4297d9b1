"""Which samples a record and a builder make together."""

from gnnrun.data.records import Collection, Fitted, Record
from gnnrun.data.splits import Split
from gnnrun.errors import InputError
from gnnrun.graphs.builders import GraphChoice
from gnnrun.graphs.samples import GraphSamples, Samples


def samples_of(
    record: Record, builder: GraphChoice, split: Split | None, fitted: Fitted | None, supervised: bool = True
) -> Samples:
    if isinstance(record, Collection):
        return GraphSamples(record, builder, split, fitted, supervised)
    raise InputError(
        "This task needs many graphs, and the data is one network. Use task=node, or, for your own files, name the "
        "column that tells graphs apart with dataset.graph_id=COLUMN."
    )
