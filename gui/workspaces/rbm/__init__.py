"""The workspace for restricted Boltzmann machines."""
