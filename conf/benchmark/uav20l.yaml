# The 20 long videos of UAV123.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds anno and data_seq.
targets: null

label: UAV20L
table: uav20l
rules: otb
layouts:
  - boxes: anno/UAV20L/{name}.txt
    frames: data_seq/UAV123/{name}
  - boxes: anno/{name}.txt # A toolkit's copy, without frames.
  - boxes: "{name}.txt"
