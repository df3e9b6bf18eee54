_target_: sotlab.methods.siamfc.network.SiamFC
exemplar_size: 127
search_size: 255
context: 0.5 # The margin around the target, as a share of its width plus height.
score_scale: 0.001
