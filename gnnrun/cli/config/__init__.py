"""From a command line to jobs. The only user of Hydra and OmegaConf.

Start at `planning`. In its first step, `grids` merges the command line with the experiment, `configs` has Hydra compose
the config files, and `keys` refuses typos. In the second, `jobs` reads each value, with `marks` and `overrides`, and
`composing` sets it.
"""
