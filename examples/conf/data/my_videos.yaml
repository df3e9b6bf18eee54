_target_: my_data.read_training_videos
root: ???
held_out: 0.2
