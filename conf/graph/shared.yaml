# Joins the rows of your table that share a value, such as films with the same director.
_target_: gnnrun.graphs.builders.shared.Shared
columns: [] # as in [director,actor]; a cell may hold several values
tags: [] # those of the columns whose values are parted by commas or spaces, where that is not recognised
k: 10 # the most neighbours that a row gets from one value
