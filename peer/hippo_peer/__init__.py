"""Keys, signed records, circles, sync, the transfer score and the global store. Internal."""
