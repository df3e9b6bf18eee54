_target_: sotlab.datasets.got10k.read_got10k_benchmark
root: ??? # Holds val and test.
split: val # test has no public ground truth, and gives submission.zip.
targets: null
