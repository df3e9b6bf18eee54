# Lightning's own CSV log, in logs/csv.
csv:
  _target_: lightning.pytorch.loggers.CSVLogger
  name: csv
