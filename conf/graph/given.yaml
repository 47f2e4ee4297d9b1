# The edges that come with the data.
_target_: gnnrun.graphs.builders.builder.Given
