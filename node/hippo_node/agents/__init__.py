"""The node's side of `hippo-hook`: what an agent's events teach, and what is said in return."""
