"""Boxes that may hold an object, from the content of a frame alone."""
