# @package _global_
# The recipe of the shipped weights, which learned from data=davis_and_stills.
defaults:
  - override /method: anchor_free

trainer:
  max_epochs: 10
data:
  pairs_per_epoch: 36000
  batch_size: 32
  cache_mb: 3000
schedule:
  rise: 0.02
  cycles: 1
