"""The fix at the moment of failure. `tracker.py` follows a session's commands, and uses the other files."""
