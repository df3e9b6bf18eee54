# Mueller, Smith and Ghanem, 2016.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds anno and data_seq.
targets: null

label: UAV123
table: uav123
rules: otb
layouts:
  - boxes: anno/UAV123/{name}.txt
    frames: data_seq/UAV123/{name}
  - boxes: anno/{name}.txt # A toolkit's copy, without frames.
  - boxes: "{name}.txt"
