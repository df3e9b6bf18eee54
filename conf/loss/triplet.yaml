_target_: sotlab.methods.siamfc.losses.TripletLoss
hard_negatives: 256 # H: the highest-scoring negative cells of each map. null takes all.
warmup_epochs: 0 # Trained with the logistic loss first. They cannot become best.ckpt.
logistic_share: 0.0 # Of the logistic loss in a mixture, which gives the scores a level.
