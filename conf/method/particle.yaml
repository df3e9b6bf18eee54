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
