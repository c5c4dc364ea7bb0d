"""Benchmark sets: structures with nested labels, splits by fold, and reference alignments."""
