# SiamFC's tracker with the published settings of CFNet-conv2. siamfc.yaml explains them.
_target_: sotlab.methods.siamfc.tracker.SiamFCTracker
scales: 3
scale_step: 1.0575
scale_penalty: 0.978
scale_damping: 0.52
scale_search: full
upsampling: 8
window_weight: 0.2625
min_zoom: 0.2
max_zoom: 5.0
template_rate: 0.005
