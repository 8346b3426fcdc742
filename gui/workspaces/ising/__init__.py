"""The workspace for Ising models on lattices and graphs."""
