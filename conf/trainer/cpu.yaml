# On the CPU, even beside a GPU. trainer.devices=N makes N ranks on gloo.
defaults:
  - default
  - _self_

accelerator: cpu
