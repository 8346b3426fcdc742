"""Optimizers on two-dimensional loss surfaces."""
