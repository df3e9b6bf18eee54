_target_: sotlab.methods.correlation.kcf.KCFTracker
window: 2.5 # Its sides over the target's.
kernel_sigma: 0.5
label_sigma: 0.1 # In sides of the square with the target's area.
ridge: 1.0e-4
rate: 0.02 # Each frame's share of the model.
max_side: 64.0 # In pixels. A target whose square has longer sides is shrunk to this.
