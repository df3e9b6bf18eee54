# The original's augmentation. The settings at 0 are ours; augment=strong uses them.
_target_: sotlab.training.augmentation.Augmentation

# Drawn for each crop.
shift: 4 # Of the search crop, in its pixels, either way. The label moves with the target.
stretch: 0.05 # Of each side, either way.
rotation: 0 # Degrees either way.
jitter: 0.1 # Strength of changes to brightness, contrast, gamma and tint.
blur: 0 # Chance of motion blur or defocus.

# Chances, drawn once for both crops.
grey: 0.25
mirror: 0
quarter_turn: 0
shuffle_channels: 0
invert: 0

# Collages.
cutout_share: 0 # Of pairs whose target is a blob cut from a frame and shown before another.
distractors: 0 # Further blobs of the same frame in a cut-out's search crop.
backdrop_share: 0 # Of the other pairs, in which another frame replaces the target's surroundings.
