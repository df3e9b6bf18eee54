# Trains only the CDBN of network=particle.
_target_: sotlab.methods.particle.module.CDBNModule
gibbs_steps: 1 # The k of CD-k.
sparsity: 0.03 # The mean activity that each filter is pulled to. At most 1 of 4 units is on.
sparsity_weight: 4.0 # Far more keeps the filters from growing.
