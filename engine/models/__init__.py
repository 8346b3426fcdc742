"""Models and their algorithms, independent of scenes, undo and files."""
