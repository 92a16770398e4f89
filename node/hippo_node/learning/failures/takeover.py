"""A written lesson takes over the failure that it is about: its signature, and its lead's place."""

from dataclasses import replace

from hippo_node.caller import Caller
from hippo_node.learning.failures.leads import SOURCE
from hippo_node.learning.failures.matching import aboutness
from hippo_node.learning.failures.remedies import phrase
from hippo_node.learning.failures.signatures import quotes
from hippo_node.memory.retire import supersede_with
from hippo_node.model import PROGRAM, Memory
from hippo_node.store import where
from hippo_node.store.store import Store
from hippo_node.store.transaction import Transaction

ABOUT = 2.5  # a rare word and an ordinary one, or three ordinary words
JUST_AFTER_SECONDS = 30 * 60  # an agent may finish its task before it writes the lesson
_LEADS = where.ACTIVE & where.equal(source=SOURCE, written_by=PROGRAM)


def take_over_failure(project: Store, holder: Store, caller: Caller, lesson: Memory) -> Memory:
    """Give a lesson in `holder` the signature of the failure that it is about, and supersede that failure's leads.

    That is a failure which a session lately overcame, if the lesson speaks of its error or, just after, names its
    cure. Or else it is one that has a lead, and whose error the lesson quotes.
    """
    with project.read(caller.now) as tx:
        signature = lesson.error_signature or _signature_for(tx, lesson)
    if not signature:
        return lesson
    with holder.write(caller.now) as tx:
        tx.memories.save(lesson := replace(tx.memories.get(lesson.id), error_signature=signature))
        tx.memories.reindex(lesson)
    with project.write(caller.now) as tx:
        for lead in tx.memories.find(_LEADS, where.equal(error_signature=signature)):
            supersede_with(tx, lead, lesson)
    return lesson


def _signature_for(tx: Transaction, lesson: Memory) -> str:
    text, scores = lesson.content, dict[str, float]()
    for session in tx.sessions.latest():  # an agent's tool may not know its session
        cures = session.text.cures if tx.now.timestamp() - session.text.cured_at < JUST_AFTER_SECONDS else {}
        for signature, involved in reversed(session.text.overcome.items()):
            score = aboutness(text, signature, involved) + ABOUT * _names_cure(lesson, cures.get(signature, []))
            scores[signature] = max(score, scores.get(signature, 0))
    if scores and scores[best := max(scores, key=scores.__getitem__)] >= ABOUT:
        return best
    return next((lead.error_signature for lead in tx.memories.find(_LEADS) if quotes(text, lead.error_signature)), "")


def _names_cure(lesson: Memory, names: list[str]) -> bool:
    """Whether a lesson has one of the phrases. A single word counts only in a lesson about an error."""
    said = f" {phrase(lesson.content)} "
    return any(f" {name} " in said for name in names if " " in name or "error" in lesson.tags)
