"""Feeding MLflow while a command trains.

Importing MLflow and making its store take as long as a small run does, so that happens in a second process. Runs tell a
`Feed` which folder has changed. That makes a `Request`, which a `Clerk` carries out: in the process that
`mirror_process` starts and `__main__` runs, or else in this one. When that process has nothing to log, it draws
plots too.
"""
