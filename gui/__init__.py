"""The Qt user interface. It contains no model mathematics."""
