# The usual mixture of full-size trackers.
defaults:
  - got10k@sources.got10k
  - lasot@sources.lasot
  - coco@sources.coco
  - _self_

_target_: sotlab.config.datasets.read_mixture
_recursive_: false
root: ??? # Holds GOT-10k, LaSOT and COCO.
sources:
  got10k:
    root: GOT-10k
  lasot:
    root: LaSOT
  coco:
    root: COCO/train2017
    annotations: COCO/annotations/instances_train2017.json
