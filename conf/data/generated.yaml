_target_: sotlab.datasets.generated.library.generated_videos
seed: 0 # Apart from the run's seed, so that all runs share one set of videos.
videos: 200
frames: 8
val_videos: 3
val_frames: 25
