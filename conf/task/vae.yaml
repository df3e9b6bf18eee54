_target_: sotlab.tasks.vae.vae
