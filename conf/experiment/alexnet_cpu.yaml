# @package _global_
# The original AlexNet, trained just enough on a CPU to compare the ways of running it.
defaults:
  - override /backbone: alexnet
  - override /augment: strong
  - override /optimizer: muon
  - override /schedule: cosine

trainer:
  max_epochs: 1
data:
  pairs_per_epoch: 5000
  max_val_videos: 2
  max_val_frames: 10
  val_starts: 1
  cache_mb: 512
  reduced_decoding: false # The frames are decoded only once.
model:
  search_size: 191
