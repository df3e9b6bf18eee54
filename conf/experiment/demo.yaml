# @package _global_
# The whole pipeline of Zhang and Zhong in small. With the default data it needs no download.
defaults:
  - siamfc_cpu
  - override /loss: triplet
  - _self_

trainer:
  max_epochs: 3
data:
  pairs_per_epoch: 6000
augment:
  ratio: 1
vae:
  shared: true
  latent_dim: 32
  steps: 600
  batch_size: 16
  jitter: 0
  max_frames: 3
  samples: 5
  keep_colour: true
