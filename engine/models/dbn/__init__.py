"""Stacks of RBMs: deep belief networks, classifiers and autoencoders."""
