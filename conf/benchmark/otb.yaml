_target_: sotlab.datasets.otb.read_otb
root: ??? # Holds one folder a video.
targets: null # Or a list, such as [Deer,Jogging-1].
