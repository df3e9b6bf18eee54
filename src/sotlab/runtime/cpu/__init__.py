"""Layers that are faster on a CPU than PyTorch's, and equal to them up to rounding."""
