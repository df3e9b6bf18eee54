# @package _global_
# sweeps/loss.yaml as a multirun.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      loss: logistic,triplet
      seed: 0,1,2
