"""Reads and writes results in the formats of other toolkits."""
