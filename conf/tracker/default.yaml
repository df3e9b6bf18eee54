_target_: sotlab.methods.ensemble.tracker.EnsembleTracker

model: resnet18.a1_in1k # Of timm.
pretrained: true # false takes random weights, and needs no download.
weights: null # A folder with its model.safetensors. By default from the Hugging Face hub.
crop_size: 208
reach: 4.5 # The crop's side, in sides of the square with the target's area.

# A filter at each stride. The response is their weighted sum.
fine: # Stride 4: HOG and the network's first stage.
  weight: 0.5 # 0 leaves a filter out.
  channels: 12 # The principal components that are kept of each kind of feature.
  label_sigma: 0.0833 # In sides of the target.
  edge_penalty: 3.0 # As in srdcf.yaml.
  rate: 0.015
  iterations: 2
  augmented: false # Whether it also learns the first crop mirrored, turned and blurred.
middle: # Stride 8.
  weight: 0.2
  channels: 32
  label_sigma: 0.125
  edge_penalty: 3.0
  rate: 0.015
  iterations: 2
  augmented: true
coarse: # Stride 16.
  weight: 0.6
  channels: 64
  label_sigma: 0.25
  edge_penalty: 3.0
  rate: 0.01
  iterations: 3
  augmented: true
colour_weight: 0.2 # Of the colour histograms' response.

size_step: 1.03 # Between the 15 scales that are tried, and the 15 aspects.
scale_damping: 0.5 # How far the box moves towards the best of them. 0 keeps it as it is.
aspect_damping: 0.25

least_score: 0.08 # Under this response, the box stays and nothing is learned.
doubted_below: 0.6 # Under this confidence, each frame tries one more place. 0 tries none.
found_above: 0.95 # The confidence at which such a place is taken.
