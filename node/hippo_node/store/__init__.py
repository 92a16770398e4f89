"""A project's SQLite store, and its Markdown mirror."""
