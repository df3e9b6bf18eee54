_target_: sotlab.methods.siamfc.tracker.SiamFCTracker
scales: 3
scale_step: 1.0375
scale_penalty: 0.9745 # On the peaks of all scales but the current one.
scale_damping: 0.59 # How far the size moves towards the winning scale.
scale_search: full # Or fast, which scores half of the other scales, and only around the peak.
upsampling: 16
window_weight: 0.176 # Of the Hann window that favours small moves.
min_zoom: 0.2 # Bounds on the size, relative to the first box.
max_zoom: 5.0
template_rate: 0.0 # Each frame's share of the template. Above 0, a frame costs one more crop.
