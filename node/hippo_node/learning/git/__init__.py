"""What a git history teaches, and what it outdates. `learn.py` stores both, and the other files only read."""
