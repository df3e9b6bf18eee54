"""Boxes, frames, crops and the interfaces that every other package builds on."""
