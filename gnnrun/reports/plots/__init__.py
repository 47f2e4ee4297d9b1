"""The PNG files of runs and sweeps. `run` and `sweep` say which are drawn, and `figures` how they all look."""
