"""Notes, warnings, conflicts and handoffs, through the real bot. See docs/benchmarks.md."""
