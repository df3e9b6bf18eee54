# @package _global_
backbone:
  _target_: my_parts.ThreeLayers
  width: 32

# As the first line roots this file at the top of the config, it can also choose its crops.
network:
  exemplar_size: 63
  search_size: 127
  score_scale: 0.01
