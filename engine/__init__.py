"""Models, samplers, data and files. No Qt."""

VERSION = "0.1.0"
