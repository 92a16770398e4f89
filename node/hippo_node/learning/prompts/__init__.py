"""Takes what should last from a conversation: a user's rules, and a summary's decisions, errors and preferences."""
