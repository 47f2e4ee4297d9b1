"""A trained model as an MLflow model: what `gnnrun export` writes, and what answers when MLflow loads it.

`packing` makes the folder, with `stored` for the model itself. MLflow enters at `pyfunc`, and `service` reads each
request. All that needs MLflow is in `tracking/export`.
"""
