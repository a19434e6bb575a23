"""Ranking and dropping attributes by the entropy of the similarities between rows."""
