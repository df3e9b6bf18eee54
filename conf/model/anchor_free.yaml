_target_: sotlab.methods.anchor_free.module.BoxModule
positive_radius: 1.0 # In cells from the target's centre.
near_radius: 1.8 # The further cells up to here are neither positive nor negative.
near_weight: 0.2 # Of their boxes in the loss, beside those of the positive cells.
box_weight: 3.0 # Of the GIoU loss. The score's loss has the weight 1.
quality_weight: 0.5
search_size: null # For training only; by default network.search_size.

scenes:
  negative_share: 0.12 # Of pairs whose search crop shows another object, or the target erased.
  look_alikes: 2 # Up to this many other objects are painted beside the target.
  occluded_share: 0.3 # Of the other pairs, in which something covers a part of the target.
  degraded_share: 0.5 # The chance of uneven light. A low resolution, noise and smear follow it.

  # How a still image becomes a second frame.
  part_share: 0.4 # Of pairs whose target is only a part of the object.
  pasted_share: 0.8 # Of pairs whose object, if it has an outline, is shown before other images.
  turn: 90 # At most, in degrees either way.
  flip_share: 0.2 # Of pairs with only the search crop mirrored, as if the target had turned round.
  bend: 3.5 # The height of a smooth warp's waves, in crop pixels.
