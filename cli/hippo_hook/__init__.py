"""`hippo-hook`, which coding agents run on every prompt. Standard library only, and little of that. Internal."""
