"""The fix at the moment of failure."""

from hippo_node.failures.following import after_command, after_edit, end_session

__all__ = ["after_command", "after_edit", "end_session"]
