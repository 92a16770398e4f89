"""Finding and ranking memories and shared lessons, and all text that reaches a prompt."""
