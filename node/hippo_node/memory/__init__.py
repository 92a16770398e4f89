"""Writing, correcting and forgetting memories. Nothing here knows of circles or agents."""
