# Add any other argument of Lightning's Trainer with a plus: +trainer.gradient_clip_val=1
_target_: lightning.pytorch.Trainer
max_epochs: 50 # The number of epochs. Each ends by tracking the held-out videos.
accelerator: auto # A GPU if there is one.
devices: 1 # On each machine: a number, a list of GPUs such as [2,3], or auto for all.
num_nodes: 1
strategy: auto # DDP, if there are several ranks.
precision: auto # That of the runtime. Or 32-true, bf16-mixed or 16-mixed.
log_every_n_steps: 50
enable_progress_bar: true
enable_model_summary: false
