_target_: sotlab.datasets.plain.read_plain_videos
root: ??? # Holds one folder a video, or train and val, which then do.
held_out: 0.2 # Without train and val: the share of videos that choose best.ckpt.
