"""What users ask for: each opens its inputs, runs a search, and does something with the hits."""
