# For a few dozen videos, which a network would otherwise learn by heart.
defaults:
  - siamfc
  - _self_

shift: 6
stretch: 0.08
rotation: 8
jitter: 0.3
blur: 0.3
mirror: 0.5
quarter_turn: 0.5
shuffle_channels: 0.5
invert: 0.2
cutout_share: 0.5
distractors: 3
backdrop_share: 0.7
