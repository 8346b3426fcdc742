"""A small MLP classifier on tabular data: its settings, datasets and training loop."""
