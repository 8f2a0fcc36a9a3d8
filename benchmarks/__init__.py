"""Benchmarks. They measure the product, and are not part of it."""
