# A Bayesian search of the tracker's settings for one checkpoint. It trains nothing, and tunes on
# held-out training videos, so that the benchmark stays a fair test. Run it from the checkout:
#   wandb sweep sweeps/tracker.yaml
#   DATA_ROOT=DIR CHECKPOINT=FILE wandb agent ENTITY/sotlab/ID
# Without an account: add sweep=tracker to the command below.
project: sotlab
program: run.py
method: bayes
run_cap: 60
metric:
  name: val/success_auc
  goal: maximize
parameters:
  tracker.window_weight: {distribution: uniform, min: 0.05, max: 0.5}
  tracker.scale_step: {distribution: uniform, min: 1.01, max: 1.1}
  tracker.scale_penalty: {distribution: uniform, min: 0.9, max: 1.0}
  tracker.scale_damping: {distribution: uniform, min: 0.2, max: 1.0}
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - task=evaluate
  - checkpoint=${envvar:CHECKPOINT}
  - data=vid
  - data.root=${envvar:DATA_ROOT}
  - benchmark=held_out
  - benchmark.protocol=sre
  - report.enabled=false
  - ${args_no_hyphens}
