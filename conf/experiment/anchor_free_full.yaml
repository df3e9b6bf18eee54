# @package _global_
# The anchor-free tracker at the field's usual size, meant for data=got10k_lasot_coco and a GPU.
defaults:
  - override /method: anchor_free

trainer:
  max_epochs: 100
data:
  pairs_per_epoch: 120000
  batch_size: 128
  min_gpu_batch: 32
  val_starts: 1
  max_val_frames: 200
backbone:
  model: resnet50.a1_in1k
  frozen_stride: 4
  channels: 256
network:
  exemplar_size: 129
  search_size: 257
  grid: 10
  width: 256
  dilations: [1, 2, 4, 6, 2, 1]
model:
  positive_radius: 1.6
  near_radius: 2.8
  scenes: # Real videos bring their own changes.
    look_alikes: 1
    occluded_share: 0.15
    degraded_share: 0.25
    part_share: 0.15
    pasted_share: 0.3
augment:
  shift: 64
  cutout_share: 0
  backdrop_share: 0
loss:
  hard_negatives: 32
optimizer:
  lr: 1.0e-3
  backbone_lr: 1.0e-4
schedule:
  rise: 0.02
  cycles: 1
