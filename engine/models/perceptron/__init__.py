"""The two-input perceptron, its learning rule, and the logic gates that it can compute."""
