# @package _global_
# Chemprop's directed message passing: states live on directed edges, such as a molecule's bonds.
model:
  _target_: gnnrun.models.encoders.named.dmpnn.DMPNN
  activation: relu
layers: 3
hidden: 64
dropout: 0.5
drop_edge: 0.0
