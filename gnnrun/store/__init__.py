"""What gnnrun keeps on disk. A run's folder is the record from which reports and MLflow can be rebuilt.

Start at `folders`, which shows the layout. `config`, `result` and `records` are the types of the JSON files, and
`migrations` brings the files of earlier releases up to date as they are read.
"""
