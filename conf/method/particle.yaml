# @package _global_
# The CNN and CDBN particle tracker. Its model has its own two objectives, and takes no loss.
defaults:
  - override /model: particle
  - override /network: particle
  - override /tracker: particle
  - override /patches: videos
  - override /optimizer: adamw

trainer:
  max_epochs: 2
data:
  pairs_per_epoch: 4000 # Groups of 8 patches.
optimizer:
  lr: 5.0e-3
  weight_decay: 0.2
network:
  region_weight: 1.5
tracker:
  doubt: 0.25
  cdbn_share: 0.33
  memory: 1.5
  calibration: [0.43, -1.3] # benchmarks/particle_parts.py fits it.
  distance_penalty: 0.7
  averaged: 15
  shortlist: 150
  shape_rate: 0.1
  far_penalty: 4.0
  new_negatives: 100
  negative_overlap: 0.42
  first_rotation: 0.2
  fallback_steps: 3
