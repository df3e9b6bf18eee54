# @package _global_
task:
  _target_: sotlab.tasks.report.report

runs: ??? # Folders of runs, of sweeps, or (with a benchmark named) of any trackers' results.
