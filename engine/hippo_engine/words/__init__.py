"""What every judge of text shares: splitting and folding words, the public vocabulary, and the names of tools."""
