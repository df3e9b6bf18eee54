# @package _global_
# The whole pipeline of Zhang and Zhong in small. With the default data it needs no download.
defaults:
  - siamfc_cpu
  - override /loss: triplet
  - override /vae: demo
  - _self_

trainer:
  max_epochs: 3
data:
  pairs_per_epoch: 6000
augment:
  ratio: 1
