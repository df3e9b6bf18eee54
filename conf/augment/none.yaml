# No augmentation. The other options, and your own, start from this one.
_target_: sotlab.methods.hard_positives.augmentation.HardPositives

# Drawn for the search crop. The labels move with the target.
shift: 0 # In its pixels, either way.
scale: 0 # Of the logarithm of the target's size, either way: 0.2 is about 20%.
aspect: 0 # The same for its width over its height.

# Drawn for each crop.
stretch: 0 # Of each side, either way.
rotation: 0 # Degrees either way.
jitter: 0 # Strength of changes to brightness, contrast, gamma and tint.
blur: 0 # Chance of motion blur or defocus.
transforms: [] # Applied last: those of albumentations, or any callables. See docs/extending.md.

# Chances, drawn once for both crops.
grey: 0
mirror: 0
quarter_turn: 0
shuffle_channels: 0
invert: 0

on_device: false # Leave jitter, blur, grey, shuffling and inverting to the GPU, after all else.

# Collages.
cutout_share: 0 # Of pairs whose target is a blob cut from a frame and shown before another.
distractors: 0 # Further blobs of the same frame in a cut-out's search crop.
backdrop_share: 0 # Of the other pairs, in which another frame replaces the target's surroundings.

# Hard positives.
ratio: 0 # Generated positives to each real one. At 0 no VAE is trained.
positives: vae # Or blur: the control, which pastes back the real target, blurred.
control_blur: 1.5 # Its sigma in the 64x64 patch, which leaves edges as soft as vae=small's.
generated_in: search # The crop whose target is replaced. Or exemplar, or both.
