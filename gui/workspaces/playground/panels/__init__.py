"""The panels of the playground workspace."""
