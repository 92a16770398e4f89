"""Paths, settings, text and processes. Importing these loads the standard library alone, so that hooks start fast."""
