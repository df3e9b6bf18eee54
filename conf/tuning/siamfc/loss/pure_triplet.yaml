hard_negatives: 48
