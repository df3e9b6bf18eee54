_target_: sotlab.datasets.lasot.read_lasot_benchmark
root: ??? # Holds one folder a category, or the videos themselves.
targets: null
