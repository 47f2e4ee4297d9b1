"""Where the runs of a sweep or the trials of a search are done: here, on local workers, or on a Slurm cluster."""
