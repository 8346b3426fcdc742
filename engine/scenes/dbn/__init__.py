"""The deep network scene."""
