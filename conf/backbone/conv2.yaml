_target_: sotlab.methods.siamfc.backbones.Conv2
