# @package _global_
task:
  _target_: sotlab.tasks.score.score

results: ??? # A folder with a text file, a .mat file or a folder of runs for each target, or one above it.
