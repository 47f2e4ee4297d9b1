# For graphs too large for one step: batches of nodes or links, with sampled neighbours.
_target_: gnnrun.training.trainer.SampledTrainer
fanout: 10 # neighbours of each node at each hop
batch_size: 1024 # or auto: a hundredth of the training items, from 16 to 512
optimizer: adam # adam, adamw or sgd (momentum 0.9)
schedule: constant # constant, cosine, or step (halves each quarter)
warmup: 0 # epochs in which the learning rate rises to lr, before the schedule
patience: null
monitor: score # what picks the best epoch: the validation score, or loss
clip: null # largest gradient norm
precision: full # mixed: training steps in bfloat16
threads: null # null: one for a small graph, else all
processes: null # how many share each batch; null: one, or those that torchrun or Slurm has started
