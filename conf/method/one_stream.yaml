# @package _global_
# Both crops through one pretrained transformer, in a size that learns in minutes on two cores.
defaults:
  - override /model: anchor_free
  - override /network: one_stream
  - override /backbone: vit
  - override /tracker: one_stream
  - override /loss: logistic
  - override /augment: boxes
  - override /vae: small
  - override /optimizer: adamw

trainer:
  max_epochs: 1
data:
  pairs_per_epoch: 30000
  batch_size: 16
backbone:
  depth: 6
network:
  exemplar_size: 64
  search_size: 128
  width: 64
  dilations: [1, 1]
model:
  positive_radius: 0.75
  near_radius: 1.2
augment:
  shift: 32
loss:
  hard_negatives: 4
optimizer:
  lr: 2.0e-3
  backbone_lr: 3.0e-4
