"""Adding jobs to a sweep that exists: `gnnrun resume SWEEP key=values`.

Start at `extend`. A new job is a stored one with some values changed: `templates` says which stored jobs there are to
start from, `missing` picks among them, `recomposing` makes the change, and `labels` gives the table its new axes.
"""
