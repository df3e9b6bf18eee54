# One VAE for thousands of videos. It needs a larger latent space to tell their targets apart.
defaults:
  - paper
  - _self_

shared: true
latent_dim: 64
anneal: true
max_frames: 8
keep_colour: true # A shared VAE learns brightness long before colour.
