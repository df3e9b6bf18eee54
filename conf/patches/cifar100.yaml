_target_: sotlab.datasets.cifar.read_cifar100
root: ??? # The .tar.gz of the Python or the binary version, or a folder that has it, packed or not.
with_test: true # Its 10,000 test images too, which make the paper's 60,000. Not in class folders.
