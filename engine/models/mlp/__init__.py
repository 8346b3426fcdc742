"""The multilayer perceptron and backpropagation."""
