_target_: sotlab.methods.ensemble.tracker.EnsembleTracker

# The filters' features are by default those of the network in the package.
model: null # One of timm's instead. If only `weights` is set, it is resnet18.a1_in1k.
pretrained: true # false takes random features.
weights: null # A folder with the model's model.safetensors. By default from the Hugging Face hub.
crop_size: 176
reach: 4.2 # The crop's side, in sides of the square with the target's area.

# A filter at each stride. The response is their weighted mean.
fine: # Stride 4: HOG and the network's first stage.
  weight: 0.5 # 0 leaves a filter out.
  channels: 12 # The principal components that are kept of each kind of feature.
  label_sigma: 0.0833 # In sides of the target.
  edge_penalty: 3.0 # As in srdcf.yaml.
  rate: 0.015 # For each frame.
  iterations: 3
  augmented: false # Whether it also learns the first crop mirrored, turned and blurred.
middle: # Stride 8.
  weight: 0.2
  channels: 32
  label_sigma: 0.125
  edge_penalty: 3.0
  rate: 0.015
  iterations: 3
  augmented: true
coarse: # Stride 16.
  weight: 0.6
  channels: 64
  label_sigma: 0.25
  edge_penalty: 3.0
  rate: 0.01
  iterations: 4
  augmented: true
colour_weight: 0.2 # Of the colour histograms' response.
learn_every: 3 # One in this many clear frames is learned, with the weight of all.

head: # The box head of tracker=anchor_free, whose file explains the first two.
  momentum: 0.6
  motion_sigma: 0.5
  filter_weight: 10.0 # Of the filters' response beside its logits, in the choice of a cell.
  centre_share: 0.35 # Of its box's centre, beside the filters' peak.
  size_rate: 0.5 # How far the size moves towards its box's, at a quality of 1.
  score_share: 0.35 # Of its quality in the score below, beside the filters' response.

size_step: 1.03 # Between the 15 scales that the size filters try, and the 15 aspects.
scale_damping: 0.5 # How far the box moves towards the best of them. 0 leaves that filter out.
aspect_damping: 0.25

least_score: 0.21 # Under this score the target is absent, and the confidence is 0.
clear_score: 0.3 # The score that a frame needs to be learned, or to end an absence.
back_nearby: 0.45 # The share of the filters' usual response that is needed for that too.
back_elsewhere: 0.55 # The same, at a place that the search has found.
doubted_below: 0.4 # Under this confidence, each frame tries one more place. 0 tries none.
found_above: 0.7 # The confidence that such a place needs as well.
