# tracker=anchor_free, whose file explains the settings, with no weights of its own.
_target_: sotlab.methods.anchor_free.tracker.BoxTracker
momentum: 0.6
motion_sigma: 0.4
size_rate: 0.55
