# @package _global_
defaults:
  - override /model: box_head
  - override /network: box_head
  - override /backbone: slim
  - override /tracker: box_head
  - override /loss: box
  - override /augment: strong
  - override /optimizer: muon
  - _self_

trainer:
  max_epochs: 4
data:
  pairs_per_epoch: 10000

# The head can only learn positions and sizes that the crops vary in.
augment:
  shift: 20
  scale: 0.3
  aspect: 0.3
