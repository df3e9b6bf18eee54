# @package _global_
# The sizes and rates of OSTrack-256 (Ye et al., 2022), meant for data=got10k_lasot_coco and GPUs.
defaults:
  - override /method: one_stream
  - override /optimizer: adamw

trainer:
  max_epochs: 300
  gradient_clip_val: 0.1
data:
  pairs_per_epoch: 60000
  batch_size: 128
  min_gpu_batch: 32
  val_starts: 1
  max_val_frames: 200
backbone:
  model: vit_base_patch16_224.mae
  depth: null
network:
  exemplar_size: 128
  search_size: 256
  width: 256
  dilations: [1, 1, 1]
model:
  positive_radius: 1.0
  near_radius: 1.8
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
  hard_negatives: 16
optimizer:
  lr: 4.0e-4
  backbone_lr: 4.0e-5
  weight_decay: 1.0e-4
schedule:
  rise: 0.02
  cycles: 1
