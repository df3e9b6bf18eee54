# @package _global_
# The recipe of Zhong and Pan, 2016. Both networks learn from CIFAR-100: give patches.root=DIR.
# The paper scores it on benchmark=otb2013.
defaults:
  - particle_cpu
  - override /patches: cifar100
  - _self_

trainer:
  max_epochs: 20
data:
  pairs_per_epoch: 7500 # 60,000 images.
  batch_size: 16
  min_gpu_batch: 16
network:
  pooling: average
  region_weight: 0.0
benchmark:
  every_n_epochs: 10
tracker:
  particles: 3000
  threshold: 0.03
  averaged: 1
  distance_penalty: 0.0
  whole_network: true
  first_models: first
  doubt: null
  cdbn_share: null
  memory: 0.0
  calibration: [1.0, 0.0]
  shortlist: null
  shape_rate: 0.0
  far_penalty: null
  new_negatives: 500
  negative_overlap: 0.5
  first_rotation: 0.1
  fallback_steps: 15
