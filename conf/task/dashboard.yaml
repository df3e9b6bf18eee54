# @package _global_
task:
  _target_: sotlab.tasks.dashboard.dashboard

# It shows all runs of wandb.project. wandb.group narrows them to a multirun's.
sweep_id: null # Narrows them to those of a W&B agent's sweep.
