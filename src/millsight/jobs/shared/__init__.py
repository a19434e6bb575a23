"""What the jobs share: options, the run, column roles, encoding, splits, the model and the result."""
