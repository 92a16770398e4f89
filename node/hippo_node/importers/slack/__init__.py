"""Slack, from a workspace export or pulled through its API."""
