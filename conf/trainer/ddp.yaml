# On every GPU of this machine.
defaults:
  - default
  - _self_

devices: auto
strategy: ddp
