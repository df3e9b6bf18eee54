_target_: sotlab.datasets.generated.library.generated_benchmark
seed: 0
videos: 8
frames: 60
targets: null
