# An exponential moving average of the weights is scored and saved in their place.
weight_averaging:
  _target_: lightning.pytorch.callbacks.EMAWeightAveraging
  decay: 0.99 # A step. The average then spans about 100 steps.
