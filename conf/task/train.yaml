_target_: sotlab.tasks.train.train
