"""Edits of a deep network scene."""
