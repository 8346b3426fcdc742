"""Export of any view as a figure, a GIF or a table. This package is independent of the scene kind."""
