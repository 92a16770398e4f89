"""What a revert takes back: the lead of the commit that it undoes, and the doubts that this commit raised."""

import re

from hippo_node.learning.git.commits import Commit
from hippo_node.learning.git.leads import as_text
from hippo_node.memory.correct import undo_invalidation
from hippo_node.model import GIT_TAG, Memory
from hippo_node.project.commit_message import parse_message
from hippo_node.store import where
from hippo_node.store.transaction import Transaction

_BY_HASH = re.compile(r"(?m)^\W{0,4}(?:this )?reverts commit ([0-9a-f]{7,64})\b")
_BY_SUBJECT = re.compile(r'(?i)revert:? "(.+)"(?: \(#\d+\))?$')
_CURRENT_LEADS = where.ACTIVE & where.NOT_OUTDATED & ~where.PINNED & where.tagged(GIT_TAG)


def reverted_leads(tx: Transaction, revert: Commit) -> list[Memory]:
    """Find the leads of what a commit reverts. After a squash or a rebase, only the quoted subject still names it."""
    named = [where.starts_with("artifact_ref", f"git:{hash}") for hash in _BY_HASH.findall(revert.message.lower())]
    if quoted := _BY_SUBJECT.match(revert.message.partition("\n")[0]):
        named += [where.starts_with("content", title)] if (title := as_text(parse_message(quoted[1]))) else []
    leads = {lead.id: lead for condition in named for lead in tx.memories.find(_CURRENT_LEADS, condition)}
    return [
        lead for lead in leads.values() if lead.created <= revert.time and lead.artifact_ref != f"git:{revert.hash}"
    ]


def mark_reverted(tx: Transaction, revert: Commit, leads: list[Memory]) -> None:
    if leads:
        reason = f"commit {revert.hash[:10]} reverted it"
        tx.memories.save(*(lead.invalidated(revert.hash, reason) for lead in leads))
        tx.audit.add("invalidate", [lead.id for lead in leads], revert.hash)


def lift_doubts(tx: Transaction, revert: Commit) -> None:
    """Make current again what the reverted commit had marked as stale, as when a revert is itself reverted."""
    for hash in _BY_HASH.findall(revert.message.lower()):
        if tx.memories.count(where.starts_with("invalidated_by", hash)):
            undo_invalidation(tx, hash)
