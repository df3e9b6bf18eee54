_target_: box_head.BoxModule
positive_radius: 1.5 # In cells.
negative_share: 0.1 # Of pairs whose search crop is from another video.
