"""Seeded synthetic videos: data for training and scoring that needs no download."""
