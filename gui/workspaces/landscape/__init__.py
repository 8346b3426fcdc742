"""The workspace of the loss landscape scene."""
