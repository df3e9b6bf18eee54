"""Readers that turn data sets on disk into sequences."""
