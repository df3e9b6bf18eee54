# The targets of `data` and their surroundings. It needs no other download.
_target_: sotlab.methods.particle.sampler.from_videos
