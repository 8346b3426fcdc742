"""The Necker cube as a constraint-satisfaction network."""
