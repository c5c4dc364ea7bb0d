"""How well a method, or another tool, finds the relatives of a structure in a dataset."""
