"""`hippo peer serve`: the one listener for other machines, on a laptop or as a hub."""
