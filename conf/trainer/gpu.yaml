# On one GPU, and an error without one.
defaults:
  - default
  - _self_

accelerator: gpu
