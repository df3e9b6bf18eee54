_target_: torch.optim.AdamW
lr: 2.0e-3
weight_decay: 0.05
fused: true
