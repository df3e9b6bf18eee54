_target_: sotlab.datasets.plain.read_plain_benchmark
root: ??? # Holds one folder a video, with its frames and groundtruth.txt.
targets: null
