"""Subtractive clustering: over a batch, and sample by sample."""
