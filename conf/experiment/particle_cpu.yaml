# @package _global_
# The CNN and CDBN particle tracker in minutes on two cores.
defaults:
  - override /method: particle

data:
  val_starts: 1
  cache_mb: 512
