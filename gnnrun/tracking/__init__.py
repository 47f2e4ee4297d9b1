"""The only user of MLflow, which shows a copy of the run folders.

`content` says what a folder looks like in MLflow, `store` where MLflow keeps it, and `mirror` sends the one to the
other. `ui` and `view` are for `gnnrun ui`. MLflow is slow to import, so it is imported only on connecting.
"""
