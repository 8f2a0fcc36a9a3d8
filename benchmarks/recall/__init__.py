"""Recall and speed, beside mem0, Hindsight and three baselines. See docs/benchmarks.md."""
