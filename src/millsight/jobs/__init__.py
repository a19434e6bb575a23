"""One package per job: table in, result and model out."""
