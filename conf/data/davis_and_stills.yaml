# The mixture that the shipped weights learned from. docs/anchor-free.md gives its layout.
defaults:
  - vid@sources.davis
  - masks@sources.duts
  - masks@sources.ecssd
  - coco@sources.coco
  - _self_

_target_: sotlab.config.datasets.read_mixture
_recursive_: false
root: ??? # Holds davis, DUTS-TR, ECSSD and COCO128.
sources:
  davis:
    weight: 0.2
    root: davis
  duts:
    weight: 0.66
    root: DUTS-TR/DUTS-TR-Image
    masks: DUTS-TR/DUTS-TR-Mask
  ecssd:
    weight: 0.09
    root: ECSSD/images
    masks: ECSSD/ground_truth_mask
  coco:
    weight: 0.05
    root: COCO128/train2017
    annotations: COCO128/annotations/instances_train2017.json
