_target_: sotlab.datasets.got10k.read_got10k_videos
root: ??? # Holds train.
split: train
held_out: 0.01 # The share of the split's videos that choose best.ckpt instead of being trained on.
