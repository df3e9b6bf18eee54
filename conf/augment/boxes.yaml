# For a box head, which has to see its target anywhere in the crop, and at other sizes.
defaults:
  - none
  - _self_

shift: 24
scale: 0.25
aspect: 0.4
stretch: 0.08
rotation: 6
jitter: 0.3
blur: 0.1
grey: 0.2
mirror: 0.5
quarter_turn: 0.1
shuffle_channels: 0.2
cutout_share: 0.2
distractors: 2
backdrop_share: 0.6
