_target_: sotlab.methods.siamfc.backbones.AlexNet
init_std: null # Of the initial weights. null follows He et al., as SiamFC does.
