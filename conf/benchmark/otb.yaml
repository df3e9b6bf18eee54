_target_: sotlab.datasets.otb.read_otb
root: ??? # The benchmark's folder. OTB's holds one folder for each video.
targets: null # The targets to score. By default all, or else a list such as [Deer,Jogging-1].
