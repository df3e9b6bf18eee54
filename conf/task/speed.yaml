# @package _global_
task:
  _target_: sotlab.tasks.speed.speed

# It times the subject, or the method, experiment or checkpoint that the command names.
speed:
  subject: [experiment=siamfc_original]
  with_checkpoint: [model.search_size=null] # Added for a checkpoint, whose crops may be smaller.
  options: # Further ways to track, where the subject's tracker has these settings.
    fast: [tracker.scale_search=fast]
  rounds: 3 # The number of rounds. In each, the plain and the tuned path take turns at every case.
  targets: 3 # How many of the benchmark's targets are timed. For a GPU, take 32 or more.
  frames: 6 # How many frames of each target are timed.
  steps: 3 # How many training steps are timed. For a GPU, take 200 or more.
  others: # Further trackers, with random weights unless they ship some. null leaves one out.
    siamfc_cpu: [experiment=siamfc_cpu]
    resnet18: [experiment=siamfc_cpu, backbone=resnet18, backbone.pretrained=false]
    cfnet_original: [experiment=cfnet_original]
    cfnet_cpu: [experiment=cfnet_cpu]
    particle_cpu: [experiment=particle_cpu]
    anchor_free: [method=anchor_free, backbone.pretrained=false]
    one_stream: [method=one_stream, backbone.pretrained=false]
    default: [tracker=default]
    kcf: [tracker=kcf]
    srdcf: [tracker=srdcf]
