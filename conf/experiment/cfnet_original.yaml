# @package _global_
# CFNet-conv2 of Valmadre et al., 2017, trained as siamfc_original is.
defaults:
  - siamfc_original
  - override /network: cfnet
  - override /backbone: conv2
  - override /tracker: cfnet
  - _self_

model:
  positive_radius: 2.0
  search_size: null
