# @package _global_
# Half of ViT-tiny on small crops, which shows in minutes that the method learns.
defaults:
  - override /method: one_stream

data:
  cache_mb: 3000
