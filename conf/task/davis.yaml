# @package _global_
task:
  _target_: sotlab.tasks.davis.davis

source: ??? # DAVIS 2016 as it unpacks, with JPEGImages/480p and Annotations/480p.
frame_step: 3 # One in so many frames is kept.
