# Joins sensors of like frequency, rhythm and range of values.
_target_: gnnrun.graphs.builders.events.Behaviour
k: 5
