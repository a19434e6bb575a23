"""Multi-output support vector regression."""
