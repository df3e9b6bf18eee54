# @package _global_
task:
  _target_: sotlab.tasks.paper.paper

contenders: null # Those of paper.contenders to run, as [method,kcf]. By default all; [] for none.
published: [] # Folders of a tracker's results, or folders of such folders.
# Filled in with the command's vae.steps=..., tracker.scales=... and the like.
method_settings: []
