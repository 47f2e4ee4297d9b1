"""What holds for a whole command and is no part of a job's config: the launcher, variables, callbacks and MLflow's URI.

`typed` takes these off the command line, `keys` refuses what has no meaning here, and `options` reads the rest.
"""
