"""Moving records between logs: over gRPC, by bundle file and through a shared folder."""
