_target_: sotlab.tasks.evaluate.evaluate
