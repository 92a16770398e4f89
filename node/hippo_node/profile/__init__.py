"""What a project is made of: its stack, and the names that must not leave it."""

from hippo_node.profile.model import Profile
from hippo_node.profile.profiler import Profiler
from hippo_node.profile.stack import lesson_stack, stack_applies

__all__ = ["Profile", "Profiler", "lesson_stack", "stack_applies"]
