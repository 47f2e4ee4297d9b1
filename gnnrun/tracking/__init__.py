"""The only user of MLflow, which shows a copy of the run folders.

`content` says what a folder looks like in MLflow, `stores` where MLflow keeps it, and `mirror` sends the one to the
other, which `feeding` has it do beside training. `fetch` goes the other way. `origin` and `system_metrics` write into a
run's folder what MLflow is to show later. `ui` is for `gnnrun ui`. MLflow is slow to import, so it is imported
only on connecting.
"""
