"""Doing without the node when it is cold, hung or leaving: print what it rendered, spool the event, and start it."""

import json
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from hippo_engine.adoption import NOT_ADOPTED, is_adopted
from hippo_engine.local import hooks, places, stamps
from hippo_engine.local.address import address_of, check_can_listen, spawn
from hippo_engine.local.files import atomic_file, private_folder
from hippo_engine.local.opening import DEFAULT_TOKENS, Line, opening, room_for, work_views
from hippo_engine.local.project import Project
from hippo_engine.local.text import printable
from hippo_engine.secrets import redact
from hippo_hook.moments import lessons_file
from hippo_hosts.payloads import Json, clip

MAX_OUTPUT_CHARACTERS = 16_000
MAX_SPOOLED = 1000  # past this, tool events are dropped; the user's words never are
RESTART_SECONDS = 60
POLL_SECONDS = 0.02
_TROUBLE = r"(?i)error|fail|fatal|not found|denied|cannot"


def stand_in(found: tuple[str, str, str], home: str, event: Json, refusal: Json, deadline: float) -> Json:
    """The answer in the node's place. Each step is of use without the others, in a sandbox or on a full disk."""
    project, context = own_project(found, home), ""
    if event["kind"] == "start" and event.get("auto_context", True):
        shown, text = _opening(project, Path(home), event)
        context = hooks.wrap(text)
        event = event | {"printed": shown, "printed_characters": len(context)}
    if project is None:
        return {"context": context, "notice": NOT_ADOPTED if event["kind"] == "start" else ""}
    with suppress(OSError):
        if event["kind"] not in ("end", "outdated"):  # the one is spooled already, and the other of no use later
            _spool(project, event)
    notice = refusal.get("notice", "")
    with suppress(OSError):
        if event.get("carries_notice"):
            notice = notice or _why_it_cannot_start(project, Path(home))
    with suppress(OSError):
        _start_node(project, Path(home), deadline if refusal.get("leaving") else 0)
    return {"context": context, "notice": notice}


def is_worth_waiting_for(found: tuple[str, str, str], event: Json) -> bool:
    """Whether the answer needs a search, as to a prompt or a failed command, or the node's file is out of date."""
    is_failure = event["kind"] == "command" and (
        event["exit_code"] or (_may_have_failed(event) and re.search(_TROUBLE, event["output"]))
    )
    is_outdated = event["kind"] == "outdated" or (event["kind"] == "start" and _has_changed(found, event))
    needs_task = event.get("source") == "compact" and not event.get("agent")
    return bool(event["kind"] == "prompt" or needs_task or is_failure or is_outdated) and event.get(
        "auto_context", True
    )


def start_node(found: tuple[str, str, str], home: str) -> bool:
    """Start the project's node unless it is on its way, and say whether there will be one."""
    project = Project(found[0], Path(found[1]), Path(found[2]))
    with suppress(OSError):
        address = address_of(project, Path(home))
        if not address.is_claimed() and is_adopted(project, Path(home)):
            _start_node(project, Path(home), 0)
        return address.is_claimed()
    return False


def hand_over(found: tuple[str, str, str], home: str, event: Json) -> None:
    """Spool a session's end before the node is asked, since hosts kill hooks as they quit."""
    if project := own_project(found, home):
        _spool(project, event)


def make_storable(event: Json) -> None:
    """Take out secrets, private spans, and output that nothing will be learned from."""
    if not event.get("redacted"):
        event.update({name: redact(event[name]).text for name in ("prompt", "command") if name in event}, redacted=True)
        if "output" in event:
            output = redact(event["output"]).text if _may_have_failed(event) else ""
            event["output"] = clip(output, MAX_OUTPUT_CHARACTERS)


def own_project(found: tuple[str, str, str], home: str) -> Project | None:
    """Return the project, unless its store came with someone else's files and so is neither read nor written."""
    project = Project(found[0], Path(found[1]), Path(found[2]))
    return project if is_adopted(project, Path(home)) else None


def _has_changed(found: tuple[str, str, str], event: Json) -> bool:
    """Whether lesson files, or code that the opening cites, have changed since it was rendered, if it ever was."""
    rendered = _rendered(Path(lessons_file(places.store_of(found[1]), found[2])))
    needs = {path: stamp for each in rendered.get("needs", {}).values() for path, stamp in each.items()}
    folder = places.folder_in(found[2], event["cwd"])
    return not rendered or stamps.is_outdated(found[2], folder, rendered.get("watched", {}) | needs)


def _is_in_doubt(checkout: str, needs: stamps.Stamps) -> bool:
    """Whether a line's own file has changed, or a file that it cites has gone."""
    changed = stamps.changed(checkout, needs)
    return any(f"{stamps.LESSONS_FOLDER}/" in path or not stamps.stamp(checkout, path) for path in changed)


def _may_have_failed(event: Json) -> bool:
    """Whether a command failed, or has a pipe or a later command that could hide a failure."""
    return event["exit_code"] != 0 or any(mark in event["command"] for mark in "|;\n")


def _spool(project: Project, event: Json) -> None:
    """Write one file an event, named by its time and its session."""
    folder = private_folder(project.store / hooks.SPOOL_FOLDER)
    if event["kind"] in ("command", "edit", "saved") and len(list(folder.iterdir())) >= MAX_SPOOLED:
        return
    make_storable(event)
    with atomic_file(folder / f"{time.time_ns():020}-{places.path_key(event['session'])}.json") as file:
        file.write(json.dumps(event).encode())


def _opening(project: Project | None, home: Path, event: Json) -> tuple[list[str], str]:
    """Read a session's opening from the files that the node rendered.

    Each store renders its own part, so a user-wide rule that changed in another project is current here.
    """
    stores = [*([project.store] if project else []), home / "user" / places.STORE]
    rendered = [_rendered(Path(lessons_file(str(store), event["checkout"]))) for store in stores]
    doubted = {id for id, needs in rendered[0].get("needs", {}).items() if _is_in_doubt(event["checkout"], needs)}
    lines = {line[1]: Line(*line) for each in reversed(rendered) for line in each.get("lines", ())}  # by their text
    work: dict[str, str] = {}
    if project and not event.get("agent"):
        views = _rendered(project.store / hooks.WORK_FILE).get("work_by_view", {})
        names = work_views(event["session"], project.worktree, after_compaction=event.get("source") == "compact")
        work = next((views[name] for name in names if name in views), {})
    return opening(
        (line for line in lines.values() if line.id not in doubted),
        work,
        room_for(event.get("budget", DEFAULT_TOKENS)),
        folder=places.folder_in(event["checkout"], event["cwd"]),
        unlisted=sum(each.get("unlisted", 0) for each in rendered),
        asks=project is not None and event.get("auto_learn", True),
    )


def _rendered(path: Path) -> Json:
    """Read the last line of a file that the node wrote."""
    try:
        rendered: Json = json.loads(path.read_bytes().rpartition(b"\n")[2])
    except (OSError, ValueError):
        return {}
    return rendered


def _why_it_cannot_start(project: Project, home: Path) -> str:
    """What the last node said as it failed. It is told once for each failure."""
    path = address_of(project, home).starting
    if reason := path.read_text(errors="replace"):
        path.write_text("")
    return reason and printable(f"Hippo's memory is not working. {reason}")


def _start_node(project: Project, home: Path, wait_until: float) -> None:
    address = address_of(project, home)
    while address.is_claimed():
        if time.monotonic() > wait_until:
            return
        time.sleep(POLL_SECONDS)
    # A node that cannot start must not be tried again on every tool call.
    has_just_failed = (
        address.starting.exists() and 0 <= time.time() - address.starting.stat().st_mtime < RESTART_SECONDS
    )
    if has_just_failed or os.environ.get("HIPPO_IN_PROCESS"):
        return
    check_can_listen(address)
    address.starting.touch()
    if spawn(project, address) is None:
        address.starting.unlink(missing_ok=True)
