# @package _global_
# The original SiamFC with batches that keep a GPU busy. Its rate grows with them.
defaults:
  - siamfc_original
  - _self_

trainer:
  benchmark: true
data:
  min_gpu_batch: 64
  crop_cache: true
augment:
  on_device: true
