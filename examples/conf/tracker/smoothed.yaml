_target_: my_parts.SmoothedTracker
smoothing: 0.2
