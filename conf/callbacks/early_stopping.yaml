early_stopping:
  _target_: lightning.pytorch.callbacks.EarlyStopping
  monitor: val/success_auc
  mode: max
  patience: 3 # Epochs without a better held-out score.
