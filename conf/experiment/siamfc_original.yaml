# @package _global_
# The recipe of Bertinetto et al., 2016, meant for ILSVRC VID and a GPU.
defaults:
  - override /backbone: alexnet
  - override /augment: siamfc
  - override /optimizer: sgd
  - override /schedule: geometric

trainer:
  max_epochs: 50
data:
  pairs_per_epoch: 53200
  batch_size: 8
  max_frame_gap: 100
  max_val_videos: 100
  max_val_frames: 200
  val_starts: 1
model:
  search_size: 239
loss:
  hard_negatives: null
