# The single-object task of Du et al., 2018.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds UAV-benchmark-S and the toolkit, whose anno has the labels.
targets: null

label: UAVDT
table: uavdt
rules: otb
layouts:
  - boxes: UAV-benchmark-SOT_v1.0/anno/{name}_gt.txt
    frames: UAV-benchmark-S/{name}
  - boxes: anno/{name}_gt.txt
    frames: data_seq/{name}
  - boxes: "{name}_gt.txt"
