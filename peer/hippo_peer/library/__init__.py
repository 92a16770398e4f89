"""The global store: the lessons of every circle, searchable, merged into patterns, and fading by local use.

It follows the signed records and can be rebuilt from them. A hub has none.
"""
