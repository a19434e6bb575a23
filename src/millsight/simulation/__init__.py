"""A mill with known causes, for the demo, tests and benchmarks."""
