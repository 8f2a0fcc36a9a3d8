"""The store as agents use it. The HTTP API, MCP, the command line and Python are thin layers over this."""
