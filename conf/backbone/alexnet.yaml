_target_: sotlab.backbones.alexnet.AlexNet
init_std: null # Of the initial weights. null follows He et al., as SiamFC does.
