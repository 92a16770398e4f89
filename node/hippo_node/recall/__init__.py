"""Finding, ranking and wording memories and global lessons."""
