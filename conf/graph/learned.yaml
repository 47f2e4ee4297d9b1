# Starts from all pairs of sensors; attention, trained with the model, keeps each one's best k.
_target_: gnnrun.graphs.builders.sensors.Learned
k: 8
