"""Slow feature analysis: the combinations of signals that change most slowly."""
