"""What may never be written to the repository, and what may not be read from it unasked. Pure."""

from hippo_engine.secrets import has_redaction
from hippo_node.model import Memory, is_private_scope
from hippo_peer.screening import repository_hold_reasons


def refusal(memory: Memory) -> str | None:
    """Say why a memory may never be written to the repository, whoever asks."""
    scopes = [memory.scope, *(tag[len("scope:") :] for tag in memory.tags if tag.lower().startswith("scope:"))]
    reasons = {
        "The program assembled it. Put it in your own words with `hippo supersede`.": memory.is_lead,
        "Its scope is private.": any(map(is_private_scope, scopes)),
        "A secret was taken out of it. Write it again without one.": has_redaction("\n".join(_texts(memory))),
        "It is superseded, or in the buffer.": memory.state == "superseded" or memory.layer == "buffer",
    }
    return next((reason for reason, applies in reasons.items() if applies), None)


def risks(memory: Memory) -> tuple[str, ...]:
    """Name why a file must wait for a person before it reaches their agent."""
    return repository_hold_reasons([memory.content, *memory.paths, *memory.tags])


def _texts(memory: Memory) -> list[str]:
    return [memory.content, *memory.before, *memory.unless, *memory.after, *memory.paths, *memory.cites]
