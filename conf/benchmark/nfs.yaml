# Need for Speed at 30 fps: Galoogahi et al., 2017.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds one folder a video.
targets: null

label: NfS 30 fps
table: nfs
rules: plain
row_format: nfs
layouts:
  - boxes: "{name}/30/*.txt"
    frames: "*/30/{name}"
  - boxes: anno/nfs_{name}.txt # pytracking's copy.
    frames: sequences/{name}
