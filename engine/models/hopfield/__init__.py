"""Hopfield networks: learning rules, recall and capacity."""
