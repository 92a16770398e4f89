"""The `hippo` command. Internal."""
