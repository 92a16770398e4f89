"""Editing a host's files in place, so that all else in them stays. The hook never imports these."""
