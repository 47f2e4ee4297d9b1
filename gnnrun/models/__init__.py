"""Encoders, which map a graph to an embedding for each node, and the parts that they are made of.

Start at `encoder.py`, the contract, and `stack.py`, which makes an encoder out of any one layer.

In formulas, X holds the input of all nodes, x_i that of node i, and x_j that of one of its neighbours. S is the
propagation operator of `operator.py`, and ‖ concatenates.
"""
