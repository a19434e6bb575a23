"""Files in, typed table out: the only place that parses."""
