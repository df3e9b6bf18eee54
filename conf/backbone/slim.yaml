# @package _global_
backbone:
  _target_: sotlab.backbones.alexnet.Slim
  width: 64
  channels: 32

network:
  exemplar_size: 63
  search_size: 127
  score_scale: 0.01
