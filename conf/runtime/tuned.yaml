_target_: sotlab.core.runtime.Runtime
fold_batch_norm: true
side_by_side: 1 # Runs that advance in one batch.
