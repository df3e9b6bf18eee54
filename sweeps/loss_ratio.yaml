# The loss and the ratio of hard positives, as a W&B sweep. Run it from the checkout:
#   wandb sweep sweeps/loss_ratio.yaml
#   DATA_ROOT=DIR OTB_ROOT=DIR wandb agent ENTITY/sotlab/ID
# Without an account: add sweep=loss_ratio to the siamfc_cpu command.
project: sotlab
program: run.py
method: grid
metric:
  name: best/val_success_auc
  goal: maximize
parameters:
  loss:
    values: [logistic, triplet]
  augment.ratio:
    values: [0, 1, 5]
  seed:
    values: [0, 1, 2]
command:
  - ${env}
  - ${interpreter}
  - ${program}
  - experiment=siamfc_cpu
  - data=vid
  - data.root=${envvar:DATA_ROOT}
  - benchmark=otb
  - benchmark.root=${envvar:OTB_ROOT}
  - ${args_no_hyphens}
