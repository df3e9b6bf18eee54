_target_: sotlab.methods.one_stream.network.OneStreamNetwork
exemplar_size: 128 # Both are multiples of the backbone's patch.
search_size: 256
context: 0.5 # The margin around the target, as a share of its width plus height.
width: 256 # Of the head.
dilations: [1, 1, 1] # Of each of the head's 3x3 layers.
