# anchor_free.yaml explains the settings.
_target_: sotlab.methods.anchor_free.tracker.BoxTracker
motion_sigma: 0.6
size_rate: 0.8
recent_weight: 0 # These templates are patches of pixels, whose mean would be a double exposure.
template_rate: 0.1
update_every: 5
update_above: 0.5
