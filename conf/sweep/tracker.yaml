# @package _global_
# A grid over the space of sweeps/tracker.yaml. The first arm has SiamFC's own settings.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      tracker.window_weight: 0.176,0.08,0.35
      tracker.scale_step: 1.0375,1.02,1.07
      tracker.scale_penalty: 0.9745,0.94
