"""How often a real failure brings up the right lesson, and how often one with no lesson brings up another."""
