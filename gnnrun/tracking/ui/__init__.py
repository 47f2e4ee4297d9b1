"""`gnnrun ui`: `view` says what MLflow's page is to show, `server` serves it, and `app` prepares the browser for it."""
