# One VAE a video, in seconds on a CPU.
defaults:
  - paper
  - _self_

width: 8
init_std: null
steps: 220
batch_size: 8
lr: 2.0e-3
anneal: true
jitter: 0.25
max_frames: 40
samples: 8
