# One small VAE for all of the demo's 200 videos.
defaults:
  - shared
  - _self_

latent_dim: 32
width: 8
steps: 600
batch_size: 16
lr: 2.0e-3
max_frames: 3
