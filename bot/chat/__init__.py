"""Chat in terms that no platform owns: events, replies, and the grammar of tags and commands."""
