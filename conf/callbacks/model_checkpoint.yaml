# Keeps further epochs in checkpoints/model_checkpoint, beside best.ckpt and last.ckpt.
model_checkpoint:
  _target_: lightning.pytorch.callbacks.ModelCheckpoint
  monitor: val/success_auc
  mode: max
  save_top_k: 3
