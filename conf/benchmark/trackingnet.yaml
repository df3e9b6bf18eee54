# The test set of Müller et al., 2018. It has no public ground truth, and gives submission.zip.
_target_: sotlab.datasets.trackingnet.read_trackingnet_benchmark
root: ??? # Holds TEST.
targets: null
