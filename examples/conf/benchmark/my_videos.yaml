_target_: my_data.read_benchmark
root: ???
