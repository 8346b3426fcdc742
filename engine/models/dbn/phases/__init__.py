"""The phases of a training schedule. Each trains its own copy of the weights, and can be resumed."""
