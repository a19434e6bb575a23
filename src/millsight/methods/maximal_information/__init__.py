"""The maximal information coefficient."""
