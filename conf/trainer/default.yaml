# Add any other argument of Lightning's Trainer with a plus: +trainer.gradient_clip_val=1
_target_: lightning.pytorch.Trainer
max_epochs: 50
accelerator: auto
devices: 1
precision: 32-true
log_every_n_steps: 50
enable_progress_bar: true
enable_model_summary: false
