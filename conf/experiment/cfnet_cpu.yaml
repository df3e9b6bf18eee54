# @package _global_
# CFNet in minutes on two cores: siamfc_cpu's recipe, with the filter and a rolling template.
defaults:
  - siamfc_cpu
  - override /network: cfnet
  - override /tracker: cfnet
  - _self_

network:
  margin: 16
  label_sigma: 1.0
