"""Errors, limits, tasks, numerics and atomic writes. Imports nothing else from Spindream."""
