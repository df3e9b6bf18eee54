# The held-out videos of `data`, for tuning a tracker's settings without looking at a benchmark.
_target_: sotlab.data.held_out.tuning_benchmark
max_videos: ${data.max_val_videos}
max_frames: ${data.max_val_frames}
targets: null
