# Any sequences in VOT's layout, by the rules of its short-term challenges since 2020.
_target_: sotlab.datasets.vot.read_vot_benchmark
root: ??? # A workspace of vot-toolkit, or its folder sequences.
targets: null

label: VOT sequences
videos: null
protocol: multistart
eao_lengths: [115, 754]
