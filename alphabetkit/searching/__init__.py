"""Searching: from two databases and a method to ranked hits and their columns."""
