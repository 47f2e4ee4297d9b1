"""The formats that a table can come in. `gnnrun.tables.files.read_table` picks among them."""
