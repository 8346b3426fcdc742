"""The Hopfield network scene."""
