"""Cutting video into events where it is surprising."""
