# The 51 targets of the 2013 benchmark, with its attributes.
defaults:
  - otb
  - _self_

_target_: sotlab.datasets.otb.read_otb_set
subset: otb2013
