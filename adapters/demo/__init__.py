"""`teamlore demo`: a fictional team, and a chat pane on the real bot."""
