"""The workspace of a Hopfield network."""
