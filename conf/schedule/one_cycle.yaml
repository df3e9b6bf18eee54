_target_: sotlab.training.schedules.OneCycle
rise: 0.15 # The share of the steps before the peak.
