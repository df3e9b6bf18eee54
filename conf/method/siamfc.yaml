# @package _global_
# SiamFC, in a size that trains in minutes on two cores. See also tuning/siamfc.
defaults:
  - override /model: siamfc
  - override /network: siamfc
  - override /backbone: slim
  - override /tracker: siamfc
  - override /loss: logistic
  - override /augment: strong
  - override /vae: small
  - override /optimizer: muon

trainer:
  max_epochs: 4
data:
  pairs_per_epoch: 10000
model:
  positive_radius: 1.3
schedule:
  cycles: 1
