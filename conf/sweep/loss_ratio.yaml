# @package _global_
# sweeps/loss_ratio.yaml as a multirun.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      loss: logistic,triplet
      augment.ratio: 0,1,5
      seed: 0,1,2
