_target_: sotlab.backbones.vit.ViT
model: vit_tiny_patch16_224.augreg_in21k_ft_in1k # Any of timm's plain vision transformers.
pretrained: true
weights: null # A folder with its model.safetensors. By default from the Hugging Face hub.
depth: null # The number of its first blocks that are kept. By default all.
