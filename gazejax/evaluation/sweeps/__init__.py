"""Seed and parameter sweeps that repeat exactly, on one machine or on a Dask cluster."""

from gazejax.evaluation.sweeps.run import read_results, sweep

__all__ = ["read_results", "sweep"]
