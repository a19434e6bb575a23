"""Models to and from disk: the only place that knows the format."""
