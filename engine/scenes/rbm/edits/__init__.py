"""Edits of an RBM scene."""
