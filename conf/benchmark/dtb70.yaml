# Li and Yeung, 2017.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds one folder a video.
targets: null

label: DTB70
table: dtb70
rules: otb
layouts:
  - boxes: "{name}/groundtruth_rect.txt"
    frames: "{name}"
  - boxes: anno/{name}.txt # A toolkit's copy, without frames.
  - boxes: "{name}.txt"
