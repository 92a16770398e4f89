"""What both stores are built from: databases, search, text comparison and the secret scan. Internal."""
