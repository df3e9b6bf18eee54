# @package _global_
task:
  _target_: sotlab.tasks.track.track

video: ??? # A video file, a folder of frames, or a photo.
box: ??? # [x,y,w,h] in the first frame as a player shows it, in pixels counted from 0.
frame_rate: null # By default a file's own, and 30 for a folder.
annotate: true # false writes no video.
