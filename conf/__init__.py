"""The Hydra configs, shipped as a package so that an installed sotlab finds them."""
