"""Agents' sessions: the events that hooks send, one handler for each, and the work that a session leaves unfinished."""
