"""Sleep and its stages. Each stage commits in small steps, and takes up where a killed run left off."""
