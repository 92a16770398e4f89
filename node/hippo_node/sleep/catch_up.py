"""An optional step of sleep: a language model goes through earlier transcripts, as an agent would."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from hippo_node.caller import Caller
from hippo_node.learning.catch_up import wording
from hippo_node.learning.catch_up.backlog import Backlog
from hippo_node.learning.lessons import save_lesson
from hippo_node.model import AGENT, new_memory
from hippo_node.sleep.extract import LanguageModel
from hippo_node.store.stores import OwnStores
from hippo_proto.errors import InvalidInputError, LimitError, NotFoundError, RefusedError

PAGE_BYTES, KNOWN_BYTES = 4000, 1000  # small, so that the answer fits and several pages fit under the cap
MAX_LESSONS = 10
MAX_CHARACTERS = 600
INSTRUCTIONS = f"""The user's message lists what was said to a coding agent in one software project.
{wording.WHAT_LASTS}
Answer with at most {MAX_LESSONS} JSON objects, one a line: {{"text": "the lesson"}}. For a standing order, \
add "quote" with a few of the user's exact words. For a lead, add "replaces" with its id.
If there is no lesson, answer "none"."""


class _Lesson(NamedTuple):
    text: str
    quote: str
    replaces: str


def catch_up(stores: OwnStores, backlog: Backlog, caller: Caller, model: LanguageModel) -> list[str]:
    """Save the lessons of page after page until the model stops. A page that it did not answer goes on waiting."""
    saved: list[str] = []
    while not model.stopped:
        writer = Caller(caller.now, caller.checkout, by_agent=True)
        with backlog.lock:
            page = backlog.next_page(writer, room=PAGE_BYTES)
            if not page.items:
                break
            known = wording.fitting(backlog.known(caller, [stores.project]), KNOWN_BYTES)
            answer = model.answer(stores.project, INSTRUCTIONS, wording.listing(page.items, known))
            lessons = _lessons_in(answer)
            if not lessons and answer.strip(' \n."').lower() != "none":
                if not model.stopped:
                    caller.notice("The language model's lessons could not be read. Let an agent run `hippo catch-up`.")
                break
            backlog.hand_out(writer, page)
        leads = {item.id for item in page.items}
        for text, quote, lead in lessons:
            # Nobody has seen it, so it stays in this project.
            memory = new_memory(text, caller.now, written_by=AGENT, source="catch-up", recorded_confidence="inferred")
            memory, replaces = replace(memory, declared="local"), lead if lead in leads else ""
            with stores.project.read(caller.now) as tx:
                if tx.tombstones.covers(memory):
                    continue
            with suppress(InvalidInputError, LimitError, NotFoundError, RefusedError):
                saved.append(save_lesson(stores, writer, memory, user_wide=False, quote=quote, replaces=replaces).id)
    return saved


def _lessons_in(answer: str) -> list[_Lesson]:
    lessons = []
    for line in answer.splitlines():
        with suppress(ValueError, RecursionError):
            match json.loads(line.strip().rstrip(",")):
                case {"text": str(text)} as given if len(text) <= MAX_CHARACTERS:
                    lessons.append(_Lesson(text, str(given.get("quote") or ""), str(given.get("replaces") or "")))
    return lessons[:MAX_LESSONS]
