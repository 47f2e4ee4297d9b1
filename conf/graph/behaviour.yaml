# Joins sensors of like frequency, rhythm and range of values.
_target_: gnnrun.graphs.builders.events.Behaviour
k: 5
similarity: habits # or learned: that of the rows which the model learns for the sensors
