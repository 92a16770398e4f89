"""Putting hippo into hosts, instruction files and the schedule, and taking it out again without a trace."""
