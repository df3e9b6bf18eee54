# The ten targets of Zhang and Zhong, 2020.
defaults:
  - otb
  - _self_

_target_: sotlab.datasets.otb.read_otb_set
subset: paper10
