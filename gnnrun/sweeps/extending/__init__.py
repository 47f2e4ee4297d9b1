"""Adding jobs to a sweep that exists: `gnnrun resume SWEEP key=values`.

A new job is a stored one, its template, with some values changed. Start at `extend`, which writes what `new_jobs`
finds in these steps:

1. `templates` prepares the stored jobs.
2. `missing` finds the combinations of values that they lack, and the nearest template for each.
3. `recomposing` asks the config files what those values change, and `merging` applies that to the template.
4. `labels` gives the table its new axes.
"""
