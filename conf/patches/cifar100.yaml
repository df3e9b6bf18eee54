_target_: sotlab.datasets.cifar.read_cifar100
root: ??? # The .tar.gz of the Python or the binary version, or a folder that has it, packed or not.
