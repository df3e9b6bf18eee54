_target_: sotlab.datasets.trackingnet.read_trackingnet_videos
root: ??? # Holds any of TRAIN_0 to TRAIN_11.
held_out: 0.005 # The share of the videos that choose best.ckpt instead of being trained on.
