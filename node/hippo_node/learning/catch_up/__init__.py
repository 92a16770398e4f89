"""Turning earlier transcripts into lessons: `reading` finds what was said, `backlog` pages it, `wording` tells it."""
