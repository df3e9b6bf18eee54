# One VAE for thousands of videos. One vector could not tell their targets apart, so codes are maps.
defaults:
  - paper
  - _self_

shared: true
spatial: true
latent_dim: 8
hidden: 64
init_std: null
kl_weight: 0.1 # At 1, a code keeps too little of a target's pattern.
anneal: true
max_frames: 8
walk: 0.5 # Between two maps lies a double exposure.
