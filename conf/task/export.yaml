_target_: sotlab.tasks.export.export
