"""The workspace of the Necker cube."""
