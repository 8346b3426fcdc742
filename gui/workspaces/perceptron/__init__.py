"""The workspace of the perceptron scene."""
