_target_: sotlab.datasets.vid.read_vid
root: ??? # The data set's folder. VID's holds Annotations/VID and Data/VID.
