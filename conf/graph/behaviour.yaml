# Joins sensors of like frequency, rhythm and range of values.
_target_: gnnrun.graphs.event_windows.Behaviour
k: 5
