# The short-term challenge of 2018, whose sequences are also those of 2017.
_target_: sotlab.datasets.vot.read_vot_benchmark
root: ??? # A workspace of vot-toolkit, or its folder sequences.
targets: null

label: VOT2018
videos: 60
table: vot2018
protocol: reset
eao_lengths: [100, 356]
