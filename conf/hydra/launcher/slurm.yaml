# One Slurm job for each job of a multirun, requeued when pre-empted or out of time.
defaults:
  - submitit_slurm
  - _self_

nodes: ${trainer.num_nodes}
tasks_per_node: 1 # It starts the ranks of its machine.
gpus_per_node: 1 # null on a cluster without GPUs.
cpus_per_task: ${sotlab_per_gpu:10,${.gpus_per_node},${.tasks_per_node}} # Ten for each GPU.
timeout_min: 240 # Must leave time for an epoch, with its tracking.
max_num_timeout: 20
