_target_: box_head.BoxLoss
box_weight: 2.0
