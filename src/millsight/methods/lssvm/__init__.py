"""Least-squares support vector machines that learn one sample at a time."""
