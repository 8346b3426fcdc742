"""The RBM scene."""
