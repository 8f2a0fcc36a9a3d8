"""The Context API: its routes, its OpenAPI document, and a client for it."""
