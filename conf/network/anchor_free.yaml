_target_: sotlab.methods.anchor_free.network.AnchorFreeNetwork
exemplar_size: 81 # With backbone=pyramid, both are 1 more than a multiple of 16.
search_size: 129
context: 0.5 # The margin around the target, as a share of its width plus height.
grid: 7 # The template's points along each side. The outermost lie outside the box.
width: 48 # Of the head.
dilations: [1, 2, 3, 1] # Of each of the head's 3x3 layers.
