"""Following a session's commands: offer a fix at a failure, judge it by the retry, and learn what did work."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import Literal

from hippo_node.failures import edits
from hippo_node.failures.episodes import MAX_STEPS, Episode, changing_session, read_session
from hippo_node.failures.finding import find_fix, worded
from hippo_node.failures.lessons import lesson_of, was_ignored
from hippo_node.failures.shell import Command, CommandLine, read_command_line
from hippo_node.failures.symptom import Symptom, read_symptom
from hippo_node.memory.admission import Cleaner, admit
from hippo_node.memory.model import Memory, union
from hippo_node.memory.outcomes import outcome
from hippo_node.recall.finder import record_retrieval
from hippo_node.recall.ranking import Found
from hippo_node.workspace import Call
from hippo_proto.errors import InvalidInputError, LimitError, StoreError

MAX_ERRORS = 5
_INTERRUPTED = (124, 129, 130, 141, 143)  # by `timeout`, a hang-up, Ctrl-C, a closed pipe or `kill`


@dataclass(frozen=True)
class Watched:
    fix: str = ""
    learned: tuple[Memory, ...] = ()


def after_command(
    call: Call,
    *,
    command: str,
    output: str,
    exit_code: int | None,
    learn: bool = True,
    max_errors: int = MAX_ERRORS,
    offer: bool = True,
) -> str:
    """The text to put beside a command's result, or "".

    `exit_code` is None where the host does not tell it. Without `offer`, nobody would see a fix, so none is looked up.
    """
    line = read_command_line(command)
    ending = _ending(call, line, output, exit_code)
    if ending == "success":
        _succeeded(call, line, max_errors if learn else 0)
    elif ending and (found := _failed(call, line, ending, offer=offer, again=False)):
        return worded(call, found, for_terminal=False)
    return ""


def after_edit(call: Call, *, path: str) -> None:
    if not read_session(call).episodes:
        return
    with suppress(InvalidInputError, LimitError):  # no file has such a name
        name = Cleaner().text("path", edits.project_path(call.checkout, path), limit=1024)
        with changing_session(call) as (_, session):
            for episode in session.episodes:
                episode.note(episode.edited, name)


def end_session(call: Call) -> None:
    """A failure that was never overcome leaves nothing. The count stays, since a session can be resumed."""
    if read_session(call).episodes:
        with changing_session(call) as (_, session):
            session.episodes.clear()


def watch(call: Call, *, command: str, output: str, exit_code: int, seconds: float) -> Watched:
    """For a terminal, where nothing reports edits: they are read from the work tree, up to the command's start."""
    if episodes := read_session(call).episodes:
        modified = edits.modified_between(call.checkout, episodes[-1].at, call.now.timestamp() - seconds)
        for path in modified[:MAX_STEPS]:  # an install may have written thousands
            after_edit(call, path=path)
    line = read_command_line(command)
    ending = _ending(call, line, output, exit_code)
    if ending == "success":
        return Watched(learned=tuple(_succeeded(call, line, MAX_ERRORS)))
    found = _failed(call, line, ending, offer=True, again=True) if ending else None
    return Watched(worded(call, found, for_terminal=True) if found else "")


def _ending(call: Call, line: CommandLine, output: str, exit_code: int | None) -> Symptom | Literal["success"] | None:
    """None where there is nothing to go by."""
    if not line.commands or exit_code in _INTERRUPTED or (exit_code or 0) < 0:
        return None
    if exit_code:
        return read_symptom(output)
    if exit_code == 0 and not line.hides_status:
        return "success"
    # A log or a diff may hold any words, but a tool that cannot show one says so at once.
    symptom = read_symptom(output.partition("\n")[0] if line.commands[-1].only_asks else output)
    if symptom and (symptom.declared or _recurrence(read_session(call).episodes, line, symptom)):
        return symptom
    return "success"


def _failed(call: Call, line: CommandLine, symptom: Symptom, *, offer: bool, again: bool) -> Found | None:
    """The fix to show. With `again`, it is shown each time that its error recurs, though counted only once."""
    known = _recurrence(read_session(call).episodes, line, symptom)
    tried = known.tried if known else []
    if known and known.changed and _judge(call, known, good=False):
        tried.append(known.offered)
    found = find_fix(call, symptom, line, but=tried) if offer else None
    offered = found.memory.id if found else ""
    is_news = not known or known.offered != offered
    if found and is_news:
        record_retrieval(call, [found], reinforce=True)
        _audit(call, offered, "delivered")
    # What passes by itself teaches nothing, and says nothing about the fix that was offered for it.
    if not symptom.transient:
        _open(call, line, symptom, offered, tried)
    return found if is_news or again else None


def _open(call: Call, line: CommandLine, symptom: Symptom, offered: str, tried: list[str]) -> None:
    words = [list(command.words) for command in line.commands]
    opened = Episode(words, symptom.signature, call.now.timestamp(), offered=offered, tried=tried)
    with changing_session(call) as (_, session):
        if known := _recurrence(session.episodes, line, symptom):
            session.episodes.remove(known)
            opened.in_vain = list(union(known.in_vain, known.ran))[-MAX_STEPS:]
        for episode in session.episodes:
            if _retry(episode, line):
                _note_changes(call, episode, line)
                episode.overtaken = True
        session.episodes.append(opened)


def _succeeded(call: Call, line: CommandLine, max_errors: int) -> list[Memory]:
    if not read_session(call).episodes:
        return []
    overcome = []
    with changing_session(call) as (_, session):
        for episode in list(session.episodes):
            _note_changes(call, episode, line)
            if retry := _retry(episode, line):
                session.episodes.remove(episode)
                overcome.append((episode, retry))
    # A fix that was offered and worked is known already.
    news = [(episode, retry) for episode, retry in overcome if not _judge(call, episode, good=True)]
    lessons = (lesson_of(episode, retry, call.checkout, call.now) for episode, retry in news if max_errors > 0)
    return [kept for lesson in lessons if lesson and (kept := _keep(call, lesson, max_errors))]


def _keep(call: Call, lesson: Memory, max_errors: int) -> Memory | None:
    with changing_session(call) as (tx, session):
        if session.recorded >= max_errors or (admission := admit(tx, lesson)).outcome != "added":
            return None
        session.recorded += 1
        tx.audit("learn", [admission.memory.id], "from a failure")
    return admission.memory


def _judge(call: Call, episode: Episode, *, good: bool) -> bool:
    """Give the offered lesson its outcome, unless there is none or it was plainly not followed."""
    if not episode.offered:
        return False
    if own := call.locate(episode.offered):
        content = own[1].content
    elif pattern := call.reader().pattern(episode.offered):
        content = pattern.shown.content
    else:
        return False
    if was_ignored(content, episode):
        return False
    outcome(call, good=good, ids=(episode.offered,))
    _audit(call, episode.offered, "helped" if good else "did not help")
    return True


def _audit(call: Call, id: str, what: str) -> None:
    with suppress(StoreError), call.store.write(call.now) as tx:
        tx.audit("fix", [id], what)


def _retry(episode: Episode, line: CommandLine) -> Command | None:
    return next((command for command in reversed(line.commands) if command.retries(episode.commands[-1])), None)


def _recurrence(episodes: list[Episode], line: CommandLine, symptom: Symptom) -> Episode | None:
    program = line.commands[-1].program
    return next((e for e in episodes if e.signature == symptom.signature and e.commands[-1].program == program), None)


def _note_changes(call: Call, episode: Episode, line: CommandLine) -> None:
    """What the line does before any retry, but for what the failing line did as well."""
    retry = _retry(episode, line)
    for command in takewhile(lambda command: command is not retry, line.commands):
        if command.edited_file:
            episode.note(episode.edited, edits.project_path(call.checkout, command.edited_file))
        elif command.may_fix and command not in episode.commands:
            episode.note(episode.ran, command.text)
