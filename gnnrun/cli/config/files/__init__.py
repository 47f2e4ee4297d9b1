"""From config files to a `Composition`.

`reading` turns YAML into `Setting`s, and `file` adds a file's header and defaults. `catalogue` finds files by name.
In `order`, Hydra follows the defaults lists, as `defaults` has prepared them, and `merging` lets later files win.
`primary` finds the user's own starting point, and `saved` reads one that gnnrun wrote, such as a run's config.yaml.
"""
