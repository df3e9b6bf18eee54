_target_: sotlab.datasets.vid.read_vid
root: ??? # Holds Annotations/VID and Data/VID.
