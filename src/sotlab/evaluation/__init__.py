"""Protocols, the runner, scores and stored results."""
