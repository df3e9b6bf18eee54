# @package _global_
task:
  _target_: sotlab.tasks.evaluate.evaluate

trained: null # Instead of checkpoint=: the folder of a training run, or of a whole sweep.
weights: best # Which of that run's checkpoints: best or last.
