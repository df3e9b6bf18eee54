"""Hard positives from a VAE. Equation numbers are those of Zhang and Zhong, 2020."""
