"""The back-propagation network."""
