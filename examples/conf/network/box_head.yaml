_target_: box_head.BoxNetwork
exemplar_size: 63
search_size: 127
width: 32
