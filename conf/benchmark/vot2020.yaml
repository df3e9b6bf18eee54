# The short-term challenge of 2020, whose ground truth is masks.
_target_: sotlab.datasets.vot.read_vot_benchmark
root: ??? # A workspace of vot-toolkit, or its folder sequences.
targets: null

label: VOT2020
videos: 60
protocol: multistart
eao_lengths: [115, 754]
