# Without a checkpoint, this takes the weights in the package.
_target_: sotlab.methods.anchor_free.tracker.AnchorFreeTracker
motion_sigma: 0.6 # Of the Gaussian prior on the move, in sides of the target.
size_rate: 0.8 # How far the size moves towards the predicted one, at a confidence of 1.
recent_weight: 0.3 # Of later templates beside the first. 0 takes none.
template_rate: 0.1 # Of each new one in their running mean.
update_every: 5 # The least number of frames between them.
update_above: 0.5 # The confidence that a frame needs to give one.
