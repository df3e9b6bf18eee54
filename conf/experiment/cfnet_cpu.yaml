# @package _global_
# CFNet in minutes on two cores.
defaults:
  - siamfc_cpu
  - override /method: cfnet
