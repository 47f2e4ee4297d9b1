"""Doing work on a Slurm cluster, through submitit: `hydra/launcher=submitit_slurm`."""
