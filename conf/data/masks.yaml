_target_: sotlab.datasets.masks.read_masks
root: ??? # The folder of images.
masks: ??? # The folder of their masks, with the same names.
held_out: 0.01 # The share of the images that are not trained on.
