# @package _global_
# CFNet: a slim Siamese network with a correlation filter and a rolling template.
defaults:
  - override /model: siamfc
  - override /network: cfnet
  - override /backbone: slim
  - override /tracker: cfnet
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
network:
  margin: 16
  label_sigma: 1.0
