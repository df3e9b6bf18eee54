# The test set of Fan et al., 2019.
_target_: sotlab.datasets.tabled.read_tabled_benchmark
root: ??? # Holds one folder a category, or the videos themselves.
targets: null

label: LaSOT test
table: lasot
rules: lasot
target_list: testing_set.txt
layouts:
  - boxes: "*/{name}/groundtruth.txt"
    frames: "*/{name}"
    absent: [full_occlusion.txt, out_of_view.txt]
  - boxes: "{name}/groundtruth.txt"
    frames: "{name}"
    absent: [full_occlusion.txt, out_of_view.txt]
  - boxes: annos/{name}.txt # A toolkit's copy, without frames.
    absent: ["absent/{name}.txt"]
  - boxes: "{name}.txt"
    absent: ["absent/{name}.txt"]
