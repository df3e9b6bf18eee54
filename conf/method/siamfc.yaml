# @package _global_
# SiamFC, in a size that trains in minutes on two cores.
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
loss:
  hard_negatives: 48 # With 256, the easy ones outweigh those beside the target.
  logistic_share: 0.3 # Of loss=triplet. 0 is the paper's loss.
tracker:
  scale_penalty: 0.99
  template_rate: 0.01
