# Trains the CNN and the CDBN together.
defaults:
  - cdbn
  - _self_

_target_: sotlab.methods.particle.module.FusionModule
