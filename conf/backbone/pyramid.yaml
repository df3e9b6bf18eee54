_target_: sotlab.backbones.pyramid.FeaturePyramid
model: mobilenetv3_large_100.ra_in1k # Any of timm's that takes crops of any size.
stride: 8 # Its stages with this stride and with twice this are merged.
pretrained: true
weights: null # A folder with its model.safetensors. By default from the Hugging Face hub.
frozen_stride: 8 # The pretrained layers up to this stride do not learn.
channels: 64
