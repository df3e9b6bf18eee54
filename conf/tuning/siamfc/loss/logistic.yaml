hard_negatives: 48 # With 256, the easy ones outweigh those beside the target.
