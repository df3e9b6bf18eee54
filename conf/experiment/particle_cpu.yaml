# @package _global_
# The CNN and CDBN particle tracker in minutes on two cores.
defaults:
  - override /patches: videos
  - override /model: particle
  - override /network: particle
  - override /tracker: particle
  - override /optimizer: adamw
  - override /schedule: cosine

trainer:
  max_epochs: 2
data:
  pairs_per_epoch: 4000 # Groups of 8 patches.
  batch_size: 8
  val_starts: 1
  cache_mb: 512
optimizer:
  lr: 5.0e-3
  weight_decay: 0.2
