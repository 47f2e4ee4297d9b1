"""MLflow's side of `gnnrun export`: writing a model's folder, registering it, and refusing a request.

What the model holds, and how it answers, is in `inference/serving`.
"""
