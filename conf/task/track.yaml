# @package _global_
task:
  _target_: sotlab.tasks.track.track

video: ??? # A video file, or a folder of numbered images.
box: ??? # [x,y,w,h] in the first frame as a player shows it, in pixels counted from 0.
frame_rate: 30 # Of a folder. A file has its own.
annotate: true # false writes no video.
