"""One module per group of commands. Each is imported only when one of its commands runs."""
