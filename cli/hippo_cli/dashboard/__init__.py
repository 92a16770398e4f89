"""A page on loopback that calls the same services as the commands."""
