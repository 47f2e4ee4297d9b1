# Nodes are levels of a meter's signal, and edges the chances of moving between them.
_target_: gnnrun.graphs.builders.markov.Markov
states: 8
