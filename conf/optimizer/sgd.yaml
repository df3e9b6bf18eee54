_target_: torch.optim.SGD
lr: 1.0e-2 # The learning rate, which the schedule scales.
momentum: 0.9
weight_decay: 5.0e-4
