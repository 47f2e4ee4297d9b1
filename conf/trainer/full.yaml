# Every step sees the whole graph, or one batch of whole graphs.
_target_: gnnrun.training.trainer.Trainer
optimizer: adam # adam, adamw or sgd (momentum 0.9)
schedule: constant # constant, cosine, or step (halves each quarter)
warmup: 0 # epochs in which the learning rate rises to lr, before the schedule
patience: null
monitor: score # what picks the best epoch: the validation score, or loss
clip: null # largest gradient norm
precision: full # mixed: training steps in bfloat16
threads: null # null: one for a small graph, else all
processes: null # how many share each batch; null: one, or those that torchrun or Slurm has started
