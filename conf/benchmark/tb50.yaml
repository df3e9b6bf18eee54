# The 50 harder targets of the 2015 benchmark. Only 28 are also in otb2013.
defaults:
  - otb
  - _self_

_target_: sotlab.datasets.otb.read_otb_set
subset: tb50
