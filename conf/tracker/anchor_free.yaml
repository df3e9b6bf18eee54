# Without a checkpoint, this takes the weights in the package.
_target_: sotlab.methods.anchor_free.tracker.AnchorFreeTracker
momentum: 0.6 # The share of the target's velocity by which the search crop runs ahead.
motion_sigma: 0.4 # Of the Gaussian prior around that place, in sides of the target.
size_rate: 0.55 # How far the size moves towards the predicted one, at a confidence of 1.
