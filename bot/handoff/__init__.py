"""Handoffs: where some work stands, written for whoever takes it over."""
