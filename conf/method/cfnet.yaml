# @package _global_
# CFNet: SiamFC's recipe, with a correlation filter and a rolling template.
defaults:
  - siamfc
  - override /network: cfnet
  - override /tracker: cfnet
  - _self_

schedule:
  cycles: ${trainer.max_epochs}
network:
  margin: 16
  label_sigma: 1.0
