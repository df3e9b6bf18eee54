# UAV123 with every third frame, which is a download of its own.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds anno and data_seq.
targets: null

label: UAV123@10fps
table: uav123_10fps
rules: otb
layouts:
  - boxes: anno/UAV123_10fps/{name}.txt
    frames: data_seq/UAV123_10fps/{name}
  - boxes: anno/{name}.txt # A toolkit's copy, without frames.
  - boxes: "{name}.txt"
