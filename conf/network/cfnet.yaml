_target_: sotlab.methods.cfnet.network.CFNet
exemplar_size: 127
search_size: 255
context: 0.5 # What the exemplar shows around the target, as a share of its width plus height.
score_scale: 0.01 # A learned gain starts from here.
margin: 64 # Pixels around the exemplar that the filter learns from, and is then cut by.
ridge: 10.0 # The λ that keeps the filter small.
label_sigma: 2.0 # Of the response that the filter is fitted to, in cells.
