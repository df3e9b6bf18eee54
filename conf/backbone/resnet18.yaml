# @package _global_
# backbone=timm, which explains the settings, on crops small enough for a CPU.
backbone:
  _target_: sotlab.backbones.pretrained.TimmBackbone
  model: resnet18.a1_in1k
  stride: 8
  pretrained: true
  weights: null
  frozen: null
  width: 64
  channels: 32

network:
  exemplar_size: 79
  search_size: 159
  score_scale: 0.01

augment:
  shift: 24
