# The 15 targets behind docs/results.md. Not the 2015 benchmark, which is otb100.
defaults:
  - otb
  - _self_

_target_: sotlab.datasets.otb.read_otb_set
subset: otb15
