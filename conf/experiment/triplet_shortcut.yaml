# @package _global_
# A short, plain recipe under which the triplet loss fails from scratch. See docs/zhang2020.md.
defaults:
  - override /backbone: slim
  - override /augment: siamfc
  - override /optimizer: adamw
  - override /schedule: cosine

trainer:
  max_epochs: 1
data:
  pairs_per_epoch: 8000
  max_frame_gap: 10
  val_starts: 1
  cache_mb: 512
  reduced_decoding: false # The frames are decoded only once.
