defaults:
  - strong
  - _self_

transforms:
  - _target_: albumentations.ImageCompression
    quality_range: [30, 90]
    p: 0.5
  - _target_: my_parts.occlude
    _partial_: true
    side: 16
