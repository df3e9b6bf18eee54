_target_: torch.optim.AdamW
lr: 2.0e-3 # The learning rate, which the schedule scales.
weight_decay: 0.05
fused: true
