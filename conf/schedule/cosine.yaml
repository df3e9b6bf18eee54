_target_: sotlab.training.schedules.Cosine
rise: 0.1 # The share of a cycle before its peak.
cycles: ${trainer.max_epochs} # So that every epoch ends on settled weights, fit to be best.ckpt.
