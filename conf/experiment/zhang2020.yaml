# @package _global_
# The recipe of Zhang and Zhong, 2020, meant for ILSVRC VID and a GPU. Where the paper is silent,
# it follows SiamFC. The paper scores it on benchmark=paper10.
defaults:
  - siamfc_original
  - override /loss: triplet
  - override /vae: paper
  - _self_

trainer:
  max_epochs: 50
data:
  max_videos: 16
augment:
  ratio: 5
backbone:
  init_std: 0.01
optimizer:
  lr: 1.0e-2
schedule:
  final_ratio: 1.0e-3 # Down to 1e-5.
model:
  positive_radius: 2.0 # M = 13.
  search_size: null # The 17x17 map, which has more than H negatives.
loss:
  hard_negatives: 256
