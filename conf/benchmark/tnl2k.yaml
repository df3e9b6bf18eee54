# The test set of Wang et al., 2021, tracked from its boxes and not from its sentences.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds one folder a video.
targets: null

label: TNL2K test
table: tnl2k
rules: lasot
layouts:
  - boxes: "{name}/groundtruth.txt"
    frames: "{name}"
  - boxes: annos/gt_rect/{name}.txt # A toolkit's copy, without frames.
  - boxes: gt_rect/{name}.txt
