_target_: sotlab.methods.siamfc.losses.LogisticLoss
hard_negatives: 256 # H: the highest-scoring negative cells of each map. null takes all.
