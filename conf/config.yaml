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
  # What a method changes in one option must not reach the others, such as a user's own.
  - optional tuning@loss: ${method}/loss/${loss}
  - optional tuning@tracker: ${method}/tracker/${tracker}
  - experiment: demo # Unless the command names a method.
  - sweep: null
  - paper: null
  - override hydra/job_logging: none

seed: 0 # Decides the first weights, the training pairs and any draw of a tracker.
output_dir: outputs/${now:%Y-%m-%d}/${now:%H-%M-%S-%f} # Where results go. None is ever overwritten.
cache_dir: ${oc.env:SOTLAB_CACHE_DIR,'~/.cache/sotlab'} # Holds indexes, VAEs and generated videos.
checkpoint: null # The weights to evaluate, or to start training from.
name: null # What reports call the tracker. By default the name of its option or its folder.

# These apply to every data set; the group's option adds its reader's own settings.
data:
  pairs_per_epoch: 53200 # Training samples in each epoch.
  batch_size: 8 # Of all ranks together.
  min_gpu_batch: 8 # A batch_size that you did not give grows until each GPU has this many.
  max_frame_gap: 100
  max_videos: null # Train on so many videos, in a draw that follows the seed.
  max_val_videos: 20 # Held-out videos are tracked every epoch to choose best.ckpt.
  max_val_frames: 50
  val_starts: 3 # Of each held-out track, forwards and again backwards, as under multistart.
  workers: auto # Loader processes of each rank. auto uses a CPU's idle time, or a GPU's spare cores.
  cache_mb: 0 # Of decoded frames, in each worker.
  reduced_decoding: true # Of a JPEG whose target is so large that its crops would shrink it anyway.
  crop_cache: false # Packs each frame's crop into cache_dir once. See docs/speed.md.

optimizer:
  backbone_lr: null # A rate of its own for the backbone, or for a timm model's pretrained layers.

# Added to sotlab's own, by name: +callbacks.stop._target_=... or callbacks=early_stopping.
callbacks: {}
logger: {}

benchmark:
  protocol: ope # ope runs once through each video. Or tre, with 20 starts in time; sre, with 12 first boxes; or VOT's multistart and reset.
  starts: null # Of each target under multistart. By default both ends and every 50th frame.
  max_run_frames: null # Under multistart. By default a run goes on to the video's end.
  every_n_epochs: 1 # How often training scores the benchmark.
  also: {} # Further benchmarks, by name: benchmark.also.mine=plain benchmark.also.mine.root=DIR.

report:
  enabled: true # false writes no report.html.
  max_targets: 100 # Followed frame by frame, the hardest first. The tables have all.

sweep:
  baseline: null # The arm that the others are compared with, as loss=triplet. By default the first.
  names: {} # Short names for tables: sweep.names.Ours='loss=triplet augment.ratio=5'.
  measure: multistart # Beside OPE, each job gets multi-start runs for the verdicts. Or benchmark.
  frames: null # Their budget in each job. By default 15,000, or 1.5 times OPE's if that is more.
  pool: true # The verdicts rest on the targets of all benchmarks together.
  margin: 0.01 # Arms whose scores are shown to differ by less count as equivalent.
  reuse: [] # Folders of earlier runs or sweeps. A job takes the results of the same experiment.
  parallel: auto # Jobs at once on this machine, unless a launcher is named. auto fills it.
  plan_only: false # Show the jobs and their estimated time, and start none.
  precision: null # Add seeds until all effects are detectable down to this, on this benchmark.
  max_minutes: null # Add seeds while the sweep can still end within this time.
  max_seeds: 12 # The limit of both.

wandb:
  mode: null # offline, online or disabled. By default WANDB_MODE; else online only under an agent.
  project: sotlab # The W&B project that the runs belong to.
  entity: null # The W&B team. By default your own account.
  group: null # In a multirun, by default its folder's name.
  name: null # By default the output folder's name.
  tags: []
  notes: null
  videos: 3 # Of this many targets, with the tracked boxes.
  artifacts: false # Also log best.ckpt, last.ckpt and the report.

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
      command: "" # Likewise, a name for this launch of the sweep.
  job:
    name: sotlab
  hydra_logging:
    root:
      level: WARNING # Hydra would pass on every library's notes, and its own list of jobs.
