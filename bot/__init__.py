"""What the bot does, in terms that no platform owns."""
