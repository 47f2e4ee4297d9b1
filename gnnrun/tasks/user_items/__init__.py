"""Tasks on the graph of users and the items that they rated or chose."""
