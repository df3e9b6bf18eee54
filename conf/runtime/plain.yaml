# The network exactly as it was trained, one run at a time: the reference for the tuned path.
_target_: sotlab.core.runtime.Runtime
fold_batch_norm: false
side_by_side: 1
