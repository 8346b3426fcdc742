"""The lesson user interface: the page, the menu, projector mode and each step's workspace."""
