"""The logs of signed records, on SQLite or PostgreSQL."""
