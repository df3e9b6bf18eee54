_target_: sotlab.methods.correlation.srdcf.SRDCFTracker
search_area: 16.0 # A square of this many times the target's area.
cells: 50 # Along its side.
label_sigma: 0.0625 # In sides of the square with the target's area.
least_penalty: 0.1 # On the filter, at the target's centre.
edge_penalty: 3.0 # At the target's sides. It goes on growing with the square of the distance.
rate: 0.025 # Each frame's weight among the samples.
scales: 7
scale_step: 1.01
first_iterations: 100 # Of conjugate gradients.
iterations: 4 # After each later frame.
