"""The restricted Boltzmann machine: sampling, training and likelihood."""
