_target_: sotlab.methods.particle.tracker.ParticleTracker

# The ablations.
models: fused # Or cnn or cdbn alone.
candidates: both # Or particles, or the proposals of selective search with the last box.
pretrained: true # false replaces the checkpoint's weights with random ones.
particles: 600
threshold: 0.9 # Below this probability of "target", the next stage is asked.

# The search.
motion: 0.4 # The particles' steps, in sides of the square with the target's area.
scale_motion: 0.02 # Their steps in the logarithm of the size.
distance_penalty: 0.4 # Off a candidate's logit for each such step from the last box.
averaged: 10 # The estimate is the weighted mean of this many best candidates.

# The samples.
new_positives: 10 # From each accepted frame.
positives: 45 # Kept beside the first frame's.
negatives: 500
negative_overlap: 0.5 # The most that one may have with the estimate.
first_frame_weight: 0.5 # The first frame's share of the positives' weight.

# Online learning.
whole_network: false # true also trains the convolutions, at several times the cost.
rate: 0.01
decay: 0.001
first_steps: 60
steps: 3 # After each frame.
fallback_steps: 15 # For a model that is trained within the cascade.
seed: null # By default PyTorch's, which an evaluation sets for each run.
