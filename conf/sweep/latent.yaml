# @package _global_
# sweeps/latent.yaml as a multirun. Ratio 0 is its baseline, trained once a seed.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      augment.ratio: 0,5
      vae.latent_dim: 2,16
      seed: 0,1,2
