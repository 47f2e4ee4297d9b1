"""From a command line to jobs. The only user of Hydra and OmegaConf.

Start at `planning`. In its first step, `configs` composes the config files with the package `files`, `grids` merges
their axes with the command line, and `keys` refuses typos. In the second, `jobs` reads each value, with `marks` and
`overrides`, and the package `values` sets it. `session` has what holds for a whole command, such as the launcher, and
`search` has what `gnnrun tune` adds.
"""
