"""The workspace of the backpropagation playground."""
