# One small VAE for all of the demo's 200 videos.
defaults:
  - shared
  - _self_

width: 16
steps: 600
batch_size: 16
lr: 4.0e-3
max_frames: 3
