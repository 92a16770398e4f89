"""What a machine does in its circles: pairing, publishing and managing members."""
