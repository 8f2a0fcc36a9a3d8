"""The Slack manifest and the Teams app package."""
