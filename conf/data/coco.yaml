_target_: sotlab.datasets.coco.read_coco
root: ??? # The folder of images, such as train2017.
annotations: ??? # Their JSON file, such as annotations/instances_train2017.json.
held_out: 0.01 # The share of the images that are not trained on.
