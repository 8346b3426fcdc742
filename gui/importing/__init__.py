"""Importing of images: the menu actions, and a dialog that previews the preprocessed dataset."""
