"""What every handler works with: who is asking, who may see the reply, what was read for it, and its delivery."""
