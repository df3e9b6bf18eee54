defaults:
  - _self_
  - task: train
  - data: generated
  - benchmark: generated
  - augment: siamfc
  - vae: paper
  - patches: null
  - model: siamfc
  - network: siamfc
  - backbone: alexnet
  - loss: logistic
  - optimizer: adamw
  - schedule: cosine
  - tracker: siamfc
  - trainer: default
  - runtime: tuned
  - callbacks: null
  - logger: null
  - method: null
  - experiment: demo # Unless the command names a method.
  - sweep: null
  - paper: null
  - override hydra/job_logging: none

seed: 0
output_dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f}
cache_dir: ${oc.env:SOTLAB_CACHE_DIR,'~/.cache/sotlab'}
checkpoint: null # The weights to evaluate, or to start training from.
name: null # Of the tracker in reports. By default its option's, or its results folder's.

# These apply to every data set; the group's option adds its reader's own settings.
data:
  pairs_per_epoch: 53200
  batch_size: 8
  max_frame_gap: 100
  max_videos: null # A draw that follows the seed.
  max_val_videos: 20 # Held-out videos are tracked every epoch to choose best.ckpt.
  max_val_frames: 50
  val_starts: 3 # Of each held-out track, forwards and again backwards.
  workers: 0
  cache_mb: 0 # Of decoded frames, in each worker.
  reduced_decoding: true # Of a JPEG whose target is so large that its crops would shrink it anyway.
  crop_cache: false # Packs each frame's crop into cache_dir once. See docs/speed.md.

optimizer:
  backbone_lr: null # A rate of its own for the backbone, or for a timm model's pretrained layers.

# Added to sotlab's own, by name: +callbacks.stop._target_=... or callbacks=early_stopping.
callbacks: {}
logger: {}

benchmark:
  protocol: ope # Or tre, with 20 starts in time, or sre, with 12 first boxes.
  every_n_epochs: 1

report:
  enabled: true
  max_targets: 100 # Followed frame by frame, the hardest first. The tables have all.

sweep:
  baseline: null # The arm that the others are compared with, as loss=triplet. By default the first.
  margin: 0.01 # Arms whose scores are shown to differ by less count as equivalent.
  reuse: [] # Folders of earlier runs or sweeps. A job takes the results of the same experiment.

wandb:
  mode: null # offline, online or disabled. By default WANDB_MODE; else online only under an agent.
  project: sotlab
  entity: null
  group: null # In a multirun, by default its folder's name.
  name: null # By default the output folder's name.

# Hydra would write into the output folder before sotlab has checked that it is free.
hydra:
  output_subdir: null
  run:
    dir: .
  sweep:
    dir: ${output_dir}
    subdir: ${sotlab_job_name:${hydra.overrides.task},${hydra.callbacks.sweep.swept}}
  callbacks:
    sweep:
      _target_: sotlab.cli.sweeps.StartSweep
      swept: [] # The keys that vary, filled in as a sweep starts.
  job:
    name: sotlab
  help:
    header: |
      sotlab: single-object tracking experiments.

        sotlab                                    the demo, on generated videos
        sotlab experiment=siamfc_cpu data=vid data.root=DIR benchmark=otb benchmark.root=DIR
        sotlab method=cfnet data=vid data.root=DIR
        sotlab task=evaluate checkpoint=FILE benchmark=otb benchmark.root=DIR
        sotlab task=score results=DIR benchmark=otb benchmark.root=DIR
        sotlab task=report runs=[DIR,DIR]
        sotlab task=paper paper=zhang2020 data=vid data.root=DIR benchmark=otb benchmark.root=DIR
        sotlab task=track video=FILE box=[x,y,w,h]
        sotlab task=export checkpoint=FILE
        sotlab task=speed
        sotlab task=check data=vid data.root=DIR
        sotlab -m loss=logistic,triplet augment.ratio=0,1,5 seed=0,1,2
