"""One package for each kind of scene, and the files that store scenes."""
