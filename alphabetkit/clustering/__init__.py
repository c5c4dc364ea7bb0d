"""Grouping entries by the hits between them."""
