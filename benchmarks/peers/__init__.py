"""Scripts that run in each peer's own environment. Each reads a job file and writes a result file."""
