"""Fitting components, tuning methods and calibrating their E-values on a dataset."""
