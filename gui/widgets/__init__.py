"""Widgets and drawing functions that are independent of the scene kind."""
