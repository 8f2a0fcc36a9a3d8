"""All that reads English without a model."""
