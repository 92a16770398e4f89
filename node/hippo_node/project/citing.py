"""Giving stored memories their citations: as they are written, and in sleep for those that came another way."""

import json
import os
import posixpath
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from hippo_engine.git import git
from hippo_node.caller import Caller
from hippo_node.memory.admission import Cleaner
from hippo_node.model import CHECKOUT, Memory, digest, package_of_file, union
from hippo_node.project.citations import check, is_dependency, named_in, parse_citation
from hippo_node.project.code import Code
from hippo_node.project.view import Checker, View, cited_paths
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_proto.errors import InvalidInputError
from hippo_proto.limits import MAX_TAGS

# Each commit costs a search of all its files, so a sleep does only so much, and the next goes on.
MEMORIES_A_SLEEP, COMMITS_A_SLEEP = 2000, 25
ASKED_AT_ONCE, KEPT_ASKED = 2, 1000


def normalised(cites: Iterable[str], checkout: Path) -> tuple[str, ...]:
    """Name citations from the top of the project, also one given from a subfolder.

    Raises InvalidInputError for one outside the project.
    """
    code, found = Code(checkout), []
    for cite in cites:
        citation = parse_citation(cite.removeprefix(f"{checkout}/"))
        meant = [] if code.exists(citation.path) else code.ending_with(citation.path)
        found.append(citation._replace(path=meant[0]) if len(meant) == 1 else citation)
    return union(map(str, found))


def cited(code: Code, memories: Sequence[Memory]) -> list[Memory]:
    """Return the memories with citations of what their text and their paths name in this code."""
    named = named_in(code, [memory.content for memory in memories], [memory.package for memory in memories])
    found = []
    for memory, cites in zip(memories, named, strict=True):
        if memory.package.startswith(".."):  # it lies above the project, and its words may mean other files
            found.append(memory)
            continue
        paths = [str(each) for each in cited_paths(memory.paths) if each.path != memory.package]
        # With several paths, it holds for the others when one goes. What git ignores is in no other clone.
        paths = [path for path in paths if len(memory.paths) == 1 and path in code.ending_with(path)]
        paths = [path for path in paths if is_dependency(code, path, memory.content)]
        found.append(replace(memory, cites=union(memory.cites, cites, paths)[:MAX_TAGS]))
    return found


def cite_anew(store: Store, caller: Caller, id: str, given: Sequence[str] = ()) -> Memory:
    """Tie a lesson that was just written or confirmed to the code as it is. Of what is gone, only `given` stays."""
    code, kept = Code(caller.checkout), []
    with store.read(caller.now) as tx:
        memory = tx.memories.get(id)
    for cite in memory.cites:
        try:
            finding = check(code, citation := parse_citation(cite))
        except InvalidInputError:
            continue
        if not finding.now and cite in given and citation.name and citation.name in code.text(citation.path):
            finding = check(code, citation._replace(name=""))  # the file only mentions it, so the file is what counts
        if finding.now or cite in given:
            kept.append(str(finding.now or cite))
        if not finding.now and cite in given:
            caller.notice(f"It cites {cite}, which is not in this checkout. It is stale until that is there.")
    (found,) = cited(code, [replace(memory, cites=union(kept))])
    if set(found.cites) == set(memory.cites) and not memory.code_is_gone:
        return memory
    with store.write(caller.now) as tx:
        memory = replace(tx.memories.get(id), cites=Cleaner().labels("citation", found.cites), code_is_gone=False)
        tx.memories.save(memory)
    return memory


def cite_as_written(store: Store, caller: Caller) -> None:
    """Cite for the memories that are new since the last time, in the code as it was when each was written."""
    with store.read(caller.now) as tx:
        new = where.written_after(tx.get_meta(meta.CITED_THROUGH))
        due = tx.memories.find(new, where.ACTIVE, where.LASTING, limit=MEMORIES_A_SLEEP)
    if not due:
        return
    by_commit, through = defaultdict[str, list[Memory]](list), 0
    for memory, commit in zip(due, commits_of(caller.checkout, due), strict=True):
        if len(by_commit) == COMMITS_A_SLEEP and commit not in by_commit:
            break
        if memory.lesson_file or not memory.cites:
            by_commit[commit].append(memory)
        through = memory.doc
    found = {m.doc: m.cites for commit, some in by_commit.items() for m in cited(Code(caller.checkout, commit), some)}
    with store.write(caller.now) as tx:
        current = tx.memories.by_doc(doc for doc, cites in found.items() if cites).values()
        changed = [replace(m, cites=Cleaner().labels("citation", found[m.doc])) for m in current]
        tx.memories.save(*changed)
        tx.set_meta(meta.CITED_THROUGH, through)


def commits_of(checkout: Path, memories: Sequence[Memory]) -> list[str]:
    """Return the commit in which each file was last changed, or that was the newest when the memory was written.

    "" stands for the work tree.
    """
    by_file = _last_commits(checkout) if any(memory.lesson_file for memory in memories) else {}
    log = git(checkout, "log", "--first-parent", "--format=%ct %H") or ""
    dated = re.findall(r"(?m)^(\d{1,20}) (\w+)$", log)  # git prints nothing for a date that it cannot read
    history = sorted((int(seconds), -at, commit) for at, (seconds, commit) in enumerate(dated))
    found = []
    for memory in memories:
        at = bisect_right(history, memory.created.timestamp(), key=lambda commit: commit[0])
        by_time = history[at - 1][2] if 0 < at < len(history) else ""
        found.append(by_file.get(memory.lesson_file, "") if memory.lesson_file else by_time)
    return found


def let_fade_without_code(store: Store, caller: Caller) -> None:
    """Start the fading of triggers whose code has left the main checkout, and end it for those whose code is back."""
    root = store.project.root
    if (root / "HEAD").is_file():  # a bare repository has no main checkout
        return
    with store.read(caller.now) as tx:
        triggered = tx.memories.find(where.TRIGGERED, where.CITING, ~where.SUPERSEDED)
    seen = View(Checker(root)).seen([memory.invalidated(None, None) for memory in triggered])
    if turned := [memory.doc for memory in seen if memory.code_is_gone != (memory.invalidated_by == CHECKOUT)]:
        with store.write(caller.now) as tx:
            for memory in tx.memories.by_doc(turned).values():
                if memory.code_is_gone and not memory.lesson_key:
                    tx.memories.revive(replace(memory, code_is_gone=False))
                else:
                    tx.memories.save(replace(memory, code_is_gone=not memory.code_is_gone, idle_days=0.0))


def newly_stale_at(store: Store, view: View, caller: Caller, edited: Sequence[str]) -> list[Memory]:
    """Find written lessons whose code has gone from these files or from beside them. Each is returned only once."""
    names = {os.path.relpath(caller.checkout / path, caller.checkout) for path in edited}
    folders = {posixpath.dirname(name) for name in names}

    def is_near(path: str) -> bool:
        return path in names or (posixpath.dirname(path) in folders and not (caller.checkout / path).exists())

    with store.read(caller.now) as tx:
        known = where.ACTIVE & where.WRITTEN & where.PUBLIC & where.NOT_OUTDATED & view.condition
        inside = (where.contains("cites", json.dumps(folder)[1:-1]) for folder in folders)
        citing = [memory for each in inside for memory in tx.memories.find(where.CITING, known, each)]
        asked = tx.get_meta(meta.ASKED_ABOUT)
    near = [memory for memory in citing if any(is_near(cite.partition(":")[0]) for cite in memory.cites)]
    stale = {digest(f"{each.id} {each.stale_reason}")[:16]: each for each in view.seen(near) if each.invalidated_by}
    if new := [key for key in stale if key not in asked][:ASKED_AT_ONCE]:
        with store.write(caller.now) as tx:
            tx.set_meta(meta.ASKED_ABOUT, [*tx.get_meta(meta.ASKED_ABOUT), *new][-KEPT_ASKED:])
    return [stale[key] for key in new]


def _last_commits(checkout: Path) -> dict[str, str]:
    """Return the commit that last changed the text of each lesson file, or "" if it has been edited since."""
    files = ("--name-status", "--relative", "-M100%", "-z", "--", ":(glob)**/.lessons/**")
    edits, log = git(checkout, "diff", "HEAD", *files), git(checkout, "log", "--format=%x01%H", *files)
    found, later_names = dict[str, str](), dict[str, str]()
    for entry in f"\0{edits or ''}{log or ''}".split("\1"):
        words = (word.lstrip("\n") for word in entry.split("\0"))
        commit = next(words)
        for status, old in zip(words, words, strict=False):
            path = next(words) if status.startswith("R") else old
            if path != old and package_of_file(path) == package_of_file(old):
                later_names[old] = later_names.pop(path, path)
            else:
                found.setdefault(later_names.get(path, path), commit)
    return found
