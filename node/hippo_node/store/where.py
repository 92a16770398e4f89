"""Conditions on memories, for `tx.memories.find` and the like. They combine with `&`, `|` and `~`."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Text, and_, exists, false, func, or_, select, text, true, tuple_, type_coerce

from hippo_engine.database import among
from hippo_node.model import ORIGIN_SCOPE, PRIVATE_SCOPE, PROGRAM, TAG_SEPARATOR, digest, split_tags
from hippo_node.store.tables import (
    audit,
    document_pieces,
    imported_rows,
    memories,
    recurrences,
    second_vectors,
    tallies,
    waiting,
)

Condition = ColumnElement[bool]

_column = memories.c

NOTHING: Condition = false()
ACTIVE = _column.state == "active"
SUPERSEDED = _column.state == "superseded"
LASTING = _column.layer != "buffer"
PINNED: Condition = _column.pinned.expression
FOLDED: Condition = _column.folded.expression
NOT_OUTDATED = _column.invalidated_by.is_(None)
# What a commit has outdated still holds in a checkout that lacks the commit.
MAY_HOLD = NOT_OUTDATED | (func.length(_column.invalidated_by) >= 40)
PUBLIC = or_(_column.scope.is_(None), ~_column.scope.regexp_match(PRIVATE_SCOPE))
WRITTEN = _column.written_by != PROGRAM
RULES = ACTIVE & LASTING & PUBLIC & PINNED
# Spelled as their partial indexes are, since SQLite does not match those against a bound parameter.
BUFFERED = _column.layer == text("'buffer'")
TRIGGERED = (_column.before != text("'[]'")) | (_column.paths != text("'[]'"))
FILED = _column.lesson_key > text("''")
CITING = _column.cites != text("'[]'")
NOT_FULLY_COMPARED = _column.compared < text("2")
SHARE_DUE: Condition = _column.share_due.expression
WAITING_FOR_REVIEW = _column.doc.in_(select(waiting)) & ACTIVE
NEWLY_RECURRING = _column.doc.in_(select(recurrences.c.a).where(recurrences.c.fresh))
# To its present successor, since a memory may be brought back and then reworded.
LOST_A_CONFLICT = tuple_(_column.id, "kept " + _column.superseded_by).in_(
    select(audit.c.target, audit.c.detail).where(audit.c.op == "resolve")
)
# The user has remembered or pinned these, so neither undoing an import nor editing their document takes them away.
CLAIMED = _column.id.in_(select(audit.c.target).where(audit.c.op.in_(["remember", "pin"])))
IN_A_DOCUMENT = exists().where(document_pieces.c.doc == _column.doc, document_pieces.c.dropped_by.is_(None))


def equal(**values: object) -> Condition:
    """Match where each named field has its value, which may be None."""
    return and_(true(), *(_column[name] == value for name, value in values.items()))


def all_of(conditions: Iterable[Condition]) -> Condition:
    return and_(true(), *conditions)


def one_of(field: str, values: Iterable[Any]) -> Condition:
    return among(_column[field], values)


def starts_with(field: str, start: str) -> Condition:
    return _column[field].startswith(start, autoescape=True)


def contains(field: str, part: str) -> Condition:
    return type_coerce(_column[field], Text).contains(part, autoescape=True)


def tagged(tag: str) -> Condition:
    """Match memories that have every tag in what was typed, in any letter case."""
    each = func.json_each(_column.tags).table_valued("value")
    # Version 0.1.0 stored "ci,docker" as one tag.
    patterns = [rf"(?i)(?:^|{TAG_SEPARATOR})\s*#?{re.escape(one)}\s*(?:{TAG_SEPARATOR}|$)" for one in split_tags([tag])]
    has_each = [select(each).where(each.c.value.regexp_match(pattern)).exists() for pattern in patterns]
    return and_(*has_each) if has_each else NOTHING


def same_text(texts: Iterable[str]) -> Condition:
    """Match where the content is one of these, but for letter case, spacing and Unicode form."""
    return among(_column.digest, map(digest, texts))


def longer_than(characters: int) -> Condition:
    return func.length(_column.content) > characters


def written_after(doc: int) -> Condition:
    return _column.doc > doc


def existed_at(moment: datetime, states: Condition) -> Condition:
    """Match where it had been written by then, and has one of those states now or was retired only later."""
    return (_column.created <= moment) & (states | (_column.retired > moment))


def unused_since(moment: datetime) -> Condition:
    """Match a lesson that was written by then, and that no agent has recalled or been shown in this project."""
    was_shown = exists().where(tallies.c.id == _column.id, tallies.c.kind == "shown")
    return ACTIVE & WRITTEN & ~PINNED & (_column.created <= moment) & (_column.retrieval_count == 0) & ~was_shown


def may_have_faded(now: datetime) -> Condition:
    return _column.fades_after <= now.timestamp()


def belongs_in(project: str) -> Condition:
    """Match where it may reach that project's agents unasked, being no copy of another project's memory."""
    scope = _column.scope
    return or_(scope.is_(None), ~scope.startswith(ORIGIN_SCOPE), scope == ORIGIN_SCOPE + project.lower())


def brought_by(import_id: int) -> Condition:
    rows = select(imported_rows.c.row).filter_by(import_id=import_id, table_name=memories.name)
    return _column.doc.in_(rows)


def dropped_by(import_id: int | None = None) -> Condition:
    """Match where that import, or any, found it gone from a document."""
    found_gone = document_pieces.c.dropped_by
    which = found_gone.is_not(None) if import_id is None else found_gone == import_id
    return _column.doc.in_(select(document_pieces.c.doc).where(which))


def has_second_vector(model: str) -> Condition:
    return exists().where(second_vectors.c.doc == _column.doc, second_vectors.c.model == model)
