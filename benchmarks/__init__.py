"""millsight beside its peers: ``python -m benchmarks [TOPIC or TOPIC.NAME ...]``."""
