"""Hits as people and programs read them."""
