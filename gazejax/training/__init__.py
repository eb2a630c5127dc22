"""Fitting models to recordings: one training loop for every network, and calibration."""
