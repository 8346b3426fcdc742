"""Image datasets: readers, preprocessing and the built-in sets."""
