hard_negatives: 48
logistic_share: 0.3
