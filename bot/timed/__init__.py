"""What the bot posts at a set time: digests, shift handoffs and reminders."""
