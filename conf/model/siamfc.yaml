_target_: sotlab.methods.siamfc.module.SiamFCModule
positive_radius: 2.0 # In cells: 16 px at AlexNet's stride of 8.
search_size: null # For training only; by default network.search_size.
