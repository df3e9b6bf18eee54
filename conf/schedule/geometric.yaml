_target_: sotlab.training.schedules.Geometric
final_ratio: 1.0e-3 # The last step's rate over the first's.
