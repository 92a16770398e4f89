"""The privacy gate: the only way out of a project."""

from hippo_node.gate.generalise import generalise
from hippo_node.gate.rules import clear, examine, stack_of
from hippo_node.gate.verdict import Draft, Finding, Verdict

__all__ = ["Draft", "Finding", "Verdict", "clear", "examine", "generalise", "stack_of"]
