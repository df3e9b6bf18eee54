# Zhong and Pan, 2016, with a tracker that trains in minutes on two cores, on `data` alone.
defaults:
  - zhong2016
  - _self_

variant: CPU recipe
caveat: The particle tracker has a short recipe and 600 particles, and not the published ones.

contenders:
  method:
    train: [experiment=particle_cpu]
