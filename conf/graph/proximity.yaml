# Joins sensors or access points that are close, from positions or distances.
_target_: gnnrun.graphs.builders.sensors.Proximity
k: 8
radius: null
