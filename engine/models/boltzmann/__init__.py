"""The general Boltzmann machine: a spin network whose visible units come first, and its learning algorithm."""
