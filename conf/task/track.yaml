# @package _global_
task:
  _target_: sotlab.tasks.track.track

video: ??? # A video file, a folder of frames, or a photo.
box: ??? # [x,y,w,h] as a player shows it, in pixels counted from 0. Or several: [[…],[…]].
start_frame: 0 # The frame that the box is in, counted from 0. Or a list, with one for each box.
frame_rate: null # By default a file's own, and 30 for a folder.
annotate: true # false writes no video.
