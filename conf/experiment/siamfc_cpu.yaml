# @package _global_
# SiamFC in minutes on two cores, on a data set that fits into memory.
defaults:
  - override /method: siamfc

data:
  cache_mb: 512
  reduced_decoding: false # The frames are decoded only once.
