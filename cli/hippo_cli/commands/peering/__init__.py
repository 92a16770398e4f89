"""Commands between machines. They need no project and no node, and load `hippo_peer` only when they run."""
