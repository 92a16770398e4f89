"""What a checkout is made of: its stack, the names that must not leave it, and the work in progress."""
