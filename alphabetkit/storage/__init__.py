"""Databases: chains with their tracks, in memory and on disk."""
