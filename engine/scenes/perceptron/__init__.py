"""The perceptron scene."""
