"""The Necker cube scene."""
