"""The depth probe, which looks inside each layer, and the diagnosis of a run that is drawn from it."""
