"""Slack: its events, its Web API and its exports. Only this package imports Slack's SDK."""
