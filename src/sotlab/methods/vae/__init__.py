"""The VAE that generates hard positives. Equation numbers are those of Zhang and Zhong, 2020."""
