"""The handler of each RPC, by subject. Protobuf stops here. `routes.ROUTES` imports these files as it needs them."""
