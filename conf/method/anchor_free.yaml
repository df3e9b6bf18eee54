# @package _global_
# A Siamese tracker with a score and a box at each cell, in a size that two cores can train.
defaults:
  - override /model: anchor_free
  - override /network: anchor_free
  - override /backbone: pyramid
  - override /tracker: anchor_free
  - override /loss: logistic
  - override /augment: boxes
  - override /vae: small
  - override /optimizer: adamw

trainer:
  max_epochs: 1
data:
  pairs_per_epoch: 40000
  batch_size: 16
augment:
  shift: 24 # Some backbones' files set more than these crops have room for.
loss:
  hard_negatives: 12
optimizer:
  lr: 4.0e-3
  backbone_lr: 4.0e-4
