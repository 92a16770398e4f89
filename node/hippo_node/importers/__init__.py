"""Reading memories from files."""
