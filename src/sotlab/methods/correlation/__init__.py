"""Correlation filters: the parts that they share, KCF and SRDCF."""
