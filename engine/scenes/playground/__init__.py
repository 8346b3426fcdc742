"""The backpropagation playground scene."""
