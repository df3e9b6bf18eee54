# @package _global_
# SiamFC in minutes on two cores.
defaults:
  - override /backbone: slim
  - override /augment: strong
  - override /vae: small
  - override /optimizer: muon
  - override /schedule: cosine

trainer:
  max_epochs: 4
data:
  pairs_per_epoch: 10000
  cache_mb: 512
  reduced_decoding: false # The frames are decoded only once.
model:
  positive_radius: 1.3
