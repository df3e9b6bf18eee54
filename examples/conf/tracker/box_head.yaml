_target_: box_head.BoxTracker
window_weight: 0.4 # The penalty on the longest move.
size_rate: 0.3 # How far the size moves towards a sure estimate.
