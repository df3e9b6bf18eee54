# Temple Color: Liang, Blasch and Ling, 2015.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds one folder a video.
targets: null

label: TC128
table: tc128
rules: otb
layouts:
  - boxes: "{name}/*_gt.txt"
    frames: "{name}"
  - boxes: anno/TC128/{name}.txt # A toolkit's copy, without frames.
  - boxes: anno/{name}.txt
  - boxes: "{name}.txt"
