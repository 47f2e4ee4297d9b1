"""From a command line to jobs. The only user of Hydra and OmegaConf.

`planning` leads the way: `grids` merges the command line with the experiment, `configs` has Hydra compose the config
files, `marks` and `overrides` read each value, and `composing` sets it.
"""
