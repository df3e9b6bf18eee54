# The original's augmentation. none.yaml explains the settings.
defaults:
  - none
  - _self_

shift: 4
stretch: 0.05
jitter: 0.1
grey: 0.25
