"""Does an agent repeat a mistake? Real agents work on small projects with hidden traps, with and without memory."""
