# The particle tracker's ablations, for one checkpoint, as a W&B sweep. Run it from the checkout:
#   wandb sweep sweeps/particle.yaml
#   DATA_ROOT=DIR CHECKPOINT=FILE wandb agent ENTITY/sotlab/ID
# Without an account: add sweep=particle to the command below.
project: sotlab
program: run.py
method: grid
metric:
  name: val/success_auc
  goal: maximize
parameters:
  tracker.models:
    values: [fused, cnn, cdbn]
  tracker.candidates:
    values: [both, particles, proposals]
  tracker.pretrained:
    values: [true, false]
  tracker.particles:
    values: [600, 150, 3000]
  tracker.doubt:
    values: [0.25, 0]
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - task=evaluate
  - tracker=particle
  - checkpoint=${envvar:CHECKPOINT}
  - data=vid
  - data.root=${envvar:DATA_ROOT}
  - benchmark=held_out
  - report.enabled=false
  - ${args_no_hyphens}
