_target_: sotlab.training.muon.Muon
lr: 1.0e-2 # The learning rate, which the schedule scales.
momentum: 0.9
weight_decay: 0.05
vector_ratio: 0.25 # The rate of biases and batch norm, relative to lr.
