_target_: sotlab.datasets.lasot.read_lasot_videos
root: ??? # Holds one folder a category.
held_out: 0.02 # The share of the training videos that choose best.ckpt instead of being trained on.
