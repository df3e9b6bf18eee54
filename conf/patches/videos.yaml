# The targets of `data` and their surroundings. It needs no other download.
_target_: sotlab.datasets.classes.no_images
