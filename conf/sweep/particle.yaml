# @package _global_
# sweeps/particle.yaml as a multirun, for task=evaluate with a checkpoint. It has 108 jobs.
defaults:
  - override /tracker: particle

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      tracker.models: fused,cnn,cdbn
      tracker.candidates: both,particles,proposals
      tracker.pretrained: true,false
      tracker.particles: 600,150,3000
      tracker.doubt: 0.25,0
