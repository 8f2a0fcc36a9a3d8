"""`teamlore mcp`: the memory as tools for a coding agent."""
