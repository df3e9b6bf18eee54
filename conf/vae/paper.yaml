# One VAE a video, as in Zhang and Zhong, 2020. It states latent_dim, hidden, steps and lr.
_target_: sotlab.methods.hard_positives.recipe.VaeRecipe
shared: false # One VAE for all videos instead.
latent_dim: 2 # The size of the code from which a sample is drawn.
width: 32 # Channels of the first of the four convolutions. Each further one doubles them.
hidden: 512
spatial: false # true has latent_dim units in each of 8x8 cells, and no linear layers.
init_std: 0.01 # Of the Gaussian first weights. null takes PyTorch's.
kl_weight: 1.0
steps: 10000
batch_size: 32
lr: 1.0e-3 # Of RMSprop.
anneal: false # Whether the rate falls to 0 in a straight line.
jitter: 0 # Strength of a random warp of the encoder's input, but not of the decoder's goal.
max_frames: 200 # Of each track, evenly spaced. Every fifth of these is held out.
seed: 0 # Apart from the run's seed, so that all runs of a sweep share the VAEs.

# Changing these draws new samples from the same VAEs.
samples: 5 # Stored for each frame.
temperature: 1.0 # Scales the posterior's noise.
walk: 1.0 # A code moves up to this share of the way to that of another frame of its track.
keep_colour: false # Shifts each sample to the mean colour of its frame's target.
