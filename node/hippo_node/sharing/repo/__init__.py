"""The repository's lessons: Markdown files in `.lessons/`, which git carries to every clone."""
