"""Entropy, mutual information and mRMR selection."""
