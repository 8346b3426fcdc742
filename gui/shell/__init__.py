"""The main window, and the controllers behind its menus. No other package in `gui` imports it."""
