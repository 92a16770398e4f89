"""Signed records and the rules of trust. Nothing here touches a disk or a network."""
