# @package _global_
task:
  _target_: sotlab.tasks.dashboard.dashboard

# It shows all runs of wandb.project. wandb.group narrows them to a multirun's.
sweep_id: null # Shows only the runs of this sweep of a W&B agent.
