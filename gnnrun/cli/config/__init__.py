"""From a command line to configs. The only user of Hydra."""
