# All 100 targets of the 2015 benchmark.
defaults:
  - otb
  - _self_

_target_: sotlab.datasets.otb.read_otb_set
subset: otb100
