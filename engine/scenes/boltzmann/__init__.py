"""The Boltzmann machine scene."""
