# @package _global_
# siamfc_cpu on a smaller budget. With the default data it needs no download.
defaults:
  - siamfc_cpu
  - _self_

trainer:
  max_epochs: 3
data:
  pairs_per_epoch: 6000
