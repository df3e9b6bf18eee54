# The short-term challenge of 2019.
_target_: sotlab.datasets.vot.read_vot_benchmark
root: ??? # A workspace of vot-toolkit, or its folder sequences.
targets: null

label: VOT2019
videos: 60
table: vot2019
protocol: reset
eao_lengths: [46, 291]
