"""The workspace for deep belief networks and the models that are fine-tuned from them."""
