_target_: sotlab.datasets.classes.read_class_folders
root: ??? # Holds one folder of images a class, or train, which then does.
