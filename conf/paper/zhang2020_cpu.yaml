# Zhang and Zhong, 2020, with networks that train in minutes on two cores.
defaults:
  - zhang2020
  - _self_

variant: CPU recipe
caveat: >-
  The networks are slim ones with short recipes for a CPU, and not the published ones. By these
  recipes the method learns from 16 videos, and SiamFC and CFNet from all. Its triplet loss has a
  share of the logistic one.

contenders:
  method:
    train: [experiment=siamfc_cpu, loss=triplet, augment.ratio=5, data.max_videos=16]
  siamfc:
    train: [experiment=siamfc_cpu]
  cfnet:
    train: [experiment=cfnet_cpu]
