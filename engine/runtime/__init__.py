"""The simulation protocol, edits, the undo history and the worker thread."""
