# @package _global_
backbone:
  _target_: sotlab.backbones.pretrained.TimmBackbone
  model: resnet18.a1_in1k # Any of timm's that takes crops of any size.
  stride: 8 # Its last stage with this stride is used, under a small head of ours.
  pretrained: true
  weights: null # A folder with its model.safetensors. By default from the Hugging Face hub.
  frozen: null # Whether only the head learns. By default, if it is pretrained.
  width: 128 # Of the head's 3x3 layer.
  channels: 64

network:
  score_scale: 0.002

# Padding tells a network where in the crop it is. With centred targets it would learn just that.
augment:
  shift: 48
