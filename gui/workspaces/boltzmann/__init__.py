"""The workspace of a Boltzmann machine."""
