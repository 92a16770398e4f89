"""Takes what should last from a conversation: a user's rules, and a summary's decisions, errors and preferences."""

from hippo_node.capture.capturing import capture, capture_transcript
from hippo_node.capture.facts import lasting_facts
from hippo_node.capture.transcripts import user_turns

__all__ = ["capture", "capture_transcript", "lasting_facts", "user_turns"]
