"""The loss landscape scene."""
