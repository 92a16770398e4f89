"""Following a session's commands: offer a fix at a failure, judge it by the retry, and learn what did work."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from hippo_engine.local.text import excerpt
from hippo_node.caller import Caller
from hippo_node.learning.failures.fixes import find_fix, fix_text
from hippo_node.learning.failures.leads import is_worth_a_lesson, lead_from_failure, modified_between, project_path
from hippo_node.learning.failures.remedies import Retry, commands_of, could_cure, names_of_cure, retry_of, was_followed
from hippo_node.learning.failures.shell import CommandLine, read_command_line
from hippo_node.learning.failures.symptom import Symptom, ends_in_failure, read_symptom
from hippo_node.learning.failures.takeover import JUST_AFTER_SECONDS
from hippo_node.memory.admission import Cleaner, admit
from hippo_node.memory.outcomes import record_outcome
from hippo_node.memory.read import as_memory
from hippo_node.model import Memory, digest, union
from hippo_node.recall.ranking import Found
from hippo_node.recall.search import Retriever
from hippo_node.store import meta, where
from hippo_node.store.sessions import MAX_OPEN_FAILURES, MAX_STEPS, OpenFailure, Session, SessionText
from hippo_node.store.stores import GlobalStore, OwnStores
from hippo_proto.errors import InvalidInputError, LimitError, StoreError

MAX_ERRORS = 5
QUOTED_CHARACTERS = 120
INVOLVED_CHARACTERS = 400
KEPT_ERRORS = 500
DIGEST_CHARACTERS = 10
_INTERRUPTED = (124, 129, 130, 141, 143)  # by `timeout`, a hang-up, Ctrl-C, a closed pipe or `kill`


@dataclass(frozen=True)
class Overcome:
    """A failure that was overcome, and is worth a lesson."""

    signature: str  # on one line, and short enough to quote
    met_before: bool  # by an earlier session


@dataclass(frozen=True)
class Watched:
    fix: str = ""
    learned: Sequence[Memory] = ()
    overcome: Sequence[Overcome] = ()
    fix_ids: Sequence[str] = ()  # for `FailureTracker.note_delivered`, once the fix has reached the agent


@dataclass
class FailureTracker:
    """Follows the commands of sessions. Its methods change the session that they are given, which the caller saves."""

    _stores: OwnStores
    _shared: GlobalStore
    _retriever: Retriever

    def after_command(
        self,
        caller: Caller,
        session: Session,
        command: str,
        output: str,
        exit_code: int | None,
        *,
        max_errors: int = MAX_ERRORS,
        offer: bool = True,
        for_terminal: bool = False,
    ) -> Watched:
        """Take in a command's result, and return the fix to show beside it and what was learned.

        `exit_code` is None where the host does not tell it. Without `offer`, nobody would see a fix, so none is looked
        up. An agent is shown a fix once, and a terminal each time that its error recurs.
        """
        line = read_command_line(command)
        ending = _ending(session, line, output, exit_code)
        if ending == "success":
            return self._succeeded(caller, session, line, max_errors)
        if ending and (found := self._failed(caller, session, line, ending, offer=offer, again=for_terminal)):
            text = fix_text(found, self._shared.reader_if_any(caller), for_terminal=for_terminal)
            if for_terminal:
                self.note_delivered(caller, session, [found.memory.id])
            return Watched(text, fix_ids=[found.memory.id])
        return Watched()

    def note_delivered(self, caller: Caller, session: Session, ids: Collection[str]) -> None:
        """Count the fixes among these lessons, which have reached the agent. Only then can they earn an outcome."""
        sent = [id for id in session.unsent_fixes if id in ids]
        session.unsent_fixes = [id for id in session.unsent_fixes if id not in ids]
        for failure in session.text.failures:
            failure.delivered |= failure.offered in sent
        if fixes := [found for id in sent if (found := self._lesson(caller, id))]:
            self._retriever.record(caller, fixes, reinforce=True)
        for found in fixes:
            self._audit(caller, found.memory.id, "delivered")

    def _failed(
        self, caller: Caller, session: Session, line: CommandLine, symptom: Symptom, *, offer: bool, again: bool
    ) -> Found | None:
        known = _recurrence(session, line, symptom)
        tried = list(known.tried) if known else []
        if known:
            _note_changes(known, caller.checkout, line)
            if self._judge(caller, known, retry_of(known, line), good=False):
                tried.append(known.offered)
        found = None
        if offer:
            with self._retriever.open(caller) as stores:
                found = find_fix(stores, symptom, line, but=tried)
        offered = found.memory.id if found else ""
        was_shown = bool(known and known.offered == offered and known.delivered)
        if found and not was_shown:
            session.unsent_fixes = list(union(session.unsent_fixes, [offered]))[-MAX_OPEN_FAILURES:]
        # What passes by itself teaches nothing, and says nothing about the fix that was offered for it.
        if not symptom.transient and (symptom.is_clear or found):
            words = [list(command.words) for command in line.commands]
            opened = OpenFailure(words, symptom.signature, caller.now.timestamp(), offered=offered, tried=tried)
            opened.delivered, opened.folder = was_shown, line.folder
            opened.met_before = known.met_before if known else self._was_met_before(caller, session, opened.signature)
            _open(session, caller.checkout, line, opened, known)
        return found if again or not was_shown else None

    def _succeeded(self, caller: Caller, session: Session, line: CommandLine, max_errors: int) -> Watched:
        learned, overcome = [], []
        for failure in list(session.text.failures):
            _note_changes(failure, caller.checkout, line)
            if not (retry := retry_of(failure, line)):
                continue
            session.text.failures.remove(failure)
            helped = self._judge(caller, failure, retry, good=True)
            is_known = (helped and not helped.is_lead) or self._has_written_lesson(caller, failure)
            if is_known or not max_errors or not is_worth_a_lesson(failure, retry):
                continue
            overcome.append(Overcome(excerpt(failure.signature, QUOTED_CHARACTERS), failure.met_before))
            _keep_for_its_lesson(session.text, failure, retry, caller.now.timestamp())
            if not helped and session.fixes_learned < max_errors and (lead := self._learn(caller, failure, retry)):
                session.fixes_learned += 1
                learned.append(lead)
        return Watched(learned=learned, overcome=overcome)

    def _learn(self, caller: Caller, failure: OpenFailure, retry: Retry) -> Memory | None:
        if lead := lead_from_failure(failure, retry, caller.checkout, caller.now):
            with self._stores.project.write(caller.now) as tx:
                if (admission := admit(tx, lead)).outcome == "added":
                    tx.audit.add("learn", [admission.memory.id], "from a failure")
                    return admission.memory
        return None

    def _has_written_lesson(self, caller: Caller, failure: OpenFailure) -> bool:
        """Whether someone has written this failure up, and that was not tried in vain."""
        with self._stores.project.read(caller.now) as tx:
            same = tx.memories.find(where.ACTIVE, where.equal(error_signature=failure.signature))
        return any(not memory.is_lead and memory.id not in failure.tried for memory in same)

    def _was_met_before(self, caller: Caller, session: Session, signature: str) -> bool:
        """Note that this session met an error, and say whether another met it first."""
        error, here = (digest(text)[:DIGEST_CHARACTERS] for text in (signature, session.id))
        with suppress(StoreError), self._stores.project.write(caller.now) as tx:
            met = dict(tx.get_meta(meta.ERRORS_MET))
            first = met[error] = met.pop(error, here)
            tx.set_meta(meta.ERRORS_MET, dict(list(met.items())[-KEPT_ERRORS:]))
            return first != here
        return False

    def _judge(self, caller: Caller, failure: OpenFailure, retry: Retry | None, *, good: bool) -> Memory | None:
        """Give the offered lesson its outcome and return it, if it was shown and what it names was done."""
        found = self._lesson(caller, failure.offered) if failure.delivered else None
        if not found or not was_followed(found.memory.content, failure, retry):
            return None
        record_outcome(self._stores, self._shared, caller, [failure.offered], good=good)
        self._audit(caller, failure.offered, "helped" if good else "did not help")
        return found.memory

    def _lesson(self, caller: Caller, id: str) -> Found | None:
        if located := self._stores.locate(id, caller.now):
            store, memory = located
            return Found(memory, "project" if store is self._stores.project else "user-global")
        pattern = self._shared.pattern(id, caller.now)
        return Found(as_memory(pattern), "cross-project", None, pattern) if pattern else None

    def _audit(self, caller: Caller, id: str, what: str) -> None:
        with suppress(StoreError), self._stores.project.write(caller.now) as tx:
            tx.audit.add("fix", [id], what)


def note_edit(session: Session, checkout: Path, path: str) -> None:
    """Count an edited file as a possible fix of each open failure."""
    if session.text.failures:
        with suppress(InvalidInputError, LimitError):  # no file has such a name
            name = Cleaner().text("path", project_path(checkout, path), limit=1024)
            for failure in session.text.failures:
                failure.add_step(failure.edited, name)


def note_edits_on_disk(session: Session, checkout: Path, until: float) -> None:
    """Read the edits since the last failure from the work tree, for a terminal, where nothing reports them."""
    if session.text.failures:
        for path in modified_between(checkout, session.text.failures[-1].at, until)[:MAX_STEPS]:
            note_edit(session, checkout, path)


def _ending(
    session: Session, line: CommandLine, output: str, exit_code: int | None
) -> Symptom | Literal["success"] | None:
    """How a command ended. None where there is nothing to go by."""
    if not line.commands or exit_code in _INTERRUPTED or (exit_code or 0) < 0:
        return None
    if exit_code:
        return read_symptom(output)
    if exit_code == 0 and not line.hides_status:
        return "success"
    # A log or a diff may hold any words, but a tool that cannot show one says so at once.
    symptom = read_symptom(output.partition("\n")[0] if line.commands[-1].only_asks else output)
    if symptom and (symptom.declared or _recurrence(session, line, symptom)):
        return symptom
    return None if not line.commands[-1].only_asks and ends_in_failure(output) else "success"


def _open(session: Session, checkout: Path, line: CommandLine, opened: OpenFailure, known: OpenFailure | None) -> None:
    if known:
        session.text.failures.remove(known)
        opened.in_vain = list(union(known.in_vain, known.ran))[-MAX_STEPS:]
    for failure in session.text.failures:
        if retry_of(failure, line):
            _note_changes(failure, checkout, line)
            failure.overtaken = True
    session.text.failures.append(opened)


def _keep_for_its_lesson(text: SessionText, failure: OpenFailure, retry: Retry, now: float) -> None:
    involved = " ".join((commands_of(failure)[-1].name, *failure.ran, *failure.edited, *retry.added, *retry.dropped))
    kept = [*text.overcome.items(), (failure.signature, excerpt(involved, INVOLVED_CHARACTERS))]
    text.overcome = dict(kept[-MAX_OPEN_FAILURES:])
    recent = text.cures if now - text.cured_at < JUST_AFTER_SECONDS else {}
    cures = [*recent.items(), (failure.signature, names_of_cure(failure, retry))]
    text.cures, text.cured_at = dict(cures[-MAX_OPEN_FAILURES:]), now


def _recurrence(session: Session, line: CommandLine, symptom: Symptom) -> OpenFailure | None:
    """The open failure that this one repeats."""
    same_error = (failure for failure in session.text.failures if failure.signature == symptom.signature)
    return next((each for each in same_error if commands_of(each)[-1].program == line.commands[-1].program), None)


def _note_changes(failure: OpenFailure, checkout: Path, line: CommandLine) -> None:
    """Note what the line does before any retry, but for what the failing line did as well."""
    retry, failed = retry_of(failure, line), commands_of(failure)
    for command in takewhile(lambda command: not retry or command is not retry.command, line.commands):
        if command.edited_file:
            failure.add_step(failure.edited, project_path(checkout, command.edited_file))
        elif could_cure(command, failed[-1]) and command not in failed:
            failure.add_step(failure.ran, command.text)
