"""Looking after a store from outside the node, which may be the part that is broken."""
