"""Readers of Ising models in graph and matrix files.

A parser converts a file's syntax to a `GraphData` that holds the file's own entries. `formats.apply_format` then
interprets them by the convention of the named format. `reader.read_graph` selects the parser and the format.
"""
