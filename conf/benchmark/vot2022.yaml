# The short-term challenges of 2022, with masks or with boxes.
_target_: sotlab.datasets.vot.read_vot_benchmark
root: ??? # A workspace of vot-toolkit, or its folder sequences.
targets: null

label: VOT2022
videos: 62
protocol: multistart
eao_lengths: [115, 754]
