_target_: sotlab.tasks.check.check
