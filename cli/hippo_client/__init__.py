"""The Python client of Hippo Mesh."""
