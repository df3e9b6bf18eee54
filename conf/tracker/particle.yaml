# method/particle.yaml tunes these, and experiment/zhong2016.yaml has the paper's.
_target_: sotlab.methods.particle.tracker.ParticleTracker

# The ablations.
models: fused # Or cnn or cdbn alone.
candidates: both # Or particles, or the proposals of selective search with the last box.
pretrained: true # false replaces the checkpoint's weights with random ones.
particles: 600

# The cascade.
threshold: 0.9 # Below this confidence, the next stage is asked.
doubt: null # Below this at the stage that decides, no samples are taken. By default the threshold.
cdbn_share: null # Of a joint score with the CNN's. null lets the CDBN replace the CNN.
memory: 0.0 # The weight of the first frame's classifier, beside 1 for the present one.
calibration: [1.0, 0.0] # Confidence is sigmoid(first * logit + second).

# The search.
motion: 0.4 # The particles' steps, in sides of the square with the target's area.
scale_motion: 0.02 # Their steps in the logarithm of the size.
distance_penalty: 0.4 # Off a candidate's logit for each such step from the last box.
averaged: 10 # The estimate is the weighted mean of this many best candidates.
shortlist: 300 # Of over twice as many particles, only so many get a score of their own.
shape_rate: 0.0 # How far the box's sides move towards those of the proposals on it.
far_penalty: null # The most that distance costs a lost target. With it, selective search looks far.

# The samples.
new_positives: 10 # From each accepted frame.
positives: 45 # Kept beside the first frame's.
negatives: 500
new_negatives: 500 # Replace the oldest after each accepted frame.
negative_overlap: 0.5 # The most that one may have with the estimate.
first_rotation: 0.1 # The SD of the angles of the first frame's positives, in radians.
first_frame_weight: 0.5 # The first frame's share of the positives' weight.

# Online learning.
whole_network: false # true also trains the convolutions, at several times the cost.
rate: 0.01
decay: 0.001
first_models: both # Or first: the CDBN learns nothing until it is asked, and has no memory.
first_steps: 60
steps: 3 # After each frame.
fallback_steps: 15 # For a model that is trained within the cascade.
seed: null # By default PyTorch's, which an evaluation sets for each run.
