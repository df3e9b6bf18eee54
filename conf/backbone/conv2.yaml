_target_: sotlab.backbones.alexnet.Conv2
