_target_: my_parts.SoftmaxLoss
temperature: 1.0
