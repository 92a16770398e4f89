"""Version 1 of the wire formats. Messages and RPCs only grow. `make stubs` regenerates the code."""
