"""Lessons and leads that nobody asked to save: from a user's prompts, from failures, and from git."""
