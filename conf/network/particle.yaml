_target_: sotlab.methods.particle.network.FusionNetwork
cnn_filters: [16, 24]
cdbn_filters: [16, 32]
context: 1.3 # A patch's sides over those of its box.
pooling: max # Of the CNN. The paper's subsampling is the average.
region_weight: 0.0 # Of further features of the CNN: its maps' means over their inner parts.
