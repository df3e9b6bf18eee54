# Trains only the CNN of network=particle.
_target_: sotlab.methods.particle.module.CNNModule
