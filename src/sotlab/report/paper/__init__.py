"""The tables and figures of a paper, under its own numbers."""
