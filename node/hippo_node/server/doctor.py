"""What `hippo doctor` looks at. No check needs another to pass, and none uses the network."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from hippo_engine.adoption import NOT_ADOPTED, is_adopted
from hippo_engine.database import damage, shared_volume
from hippo_engine.embedding import Model
from hippo_engine.local.clock import current_time
from hippo_engine.local.places import STORE, proper_store
from hippo_engine.local.project import Project, has_user_project, user_project
from hippo_engine.local.runtime import NO_RUNTIME, has_runtime
from hippo_engine.local.settings import load_settings
from hippo_engine.relocation import relocate
from hippo_node.caller import Caller
from hippo_node.server.backups import rebuild_from_mirror
from hippo_node.sharing.repo.reading import TOLD_PROBLEMS, LessonFiles
from hippo_node.sleep.failures import failing_sleep
from hippo_node.store.store import FILE_NAME, MIRROR_FOLDER, Store, lost_database
from hippo_peer.circles.settings import all_circles
from hippo_peer.library import schema as library
from hippo_peer.opening import open_machine
from hippo_peer.sync.rounds import peer_states

LOW_DISK_BYTES = 100 * 1024**2


@dataclass(frozen=True)
class Finding:
    status: str  # ok, warning or problem
    detail: str  # with what to do, unless it is ok
    repair: Callable[[], object] | None = None  # only what loses nothing


Check = Callable[[], Finding]


def checks(project: Project | None, home: Path) -> Iterator[tuple[str, Check]]:
    yield "settings", partial(_settings, project, home)
    if project:
        yield "origin", partial(_origin, project, home)
        yield "store", partial(_store, project, home)
        yield "lesson files", partial(_lesson_files, project, home)
        yield "sleep", partial(_sleep, project, home)
    if has_user_project(home) and (user := user_project(home)) != project:
        yield "your notes", partial(_store, user, home)
    yield "global store", partial(_global_store, home)
    yield "model", _model
    yield "keys and peers", partial(_peers, home)
    folders = [folder for folder in (project and project.store, home) if folder and folder.exists()]
    yield "privacy", partial(_privacy, [*folders, *(home / "keys").rglob("*")])
    yield "disk", partial(_disk, folders)


def _settings(project: Project | None, home: Path) -> Finding:
    load_settings(home, project.store if project else None)
    return Finding("ok", "valid")


def _origin(project: Project, home: Path) -> Finding:
    if not is_adopted(project, home):
        return Finding("warning", NOT_ADOPTED)
    relocate(project, home)
    if project.store != (proper := Path(proper_store(str(project.root)))):
        advice = f"Check that you may write to {proper.parent}, and run `hippo node stop`."
        return Finding("problem", f"{project.store} could not be moved out of the reach of `git clean`. {advice}")
    if project.store != project.root / STORE and (other := project.root / STORE / FILE_NAME).exists():
        advice = "Delete it, or put it in this one's place with `hippo backup --restore FILE`."
        return Finding("warning", f"{other} is a second store, which is not used. {advice}")
    return Finding("ok", "made or adopted here")


def _store(project: Project, home: Path) -> Finding:
    path = project.store / FILE_NAME
    if loss := lost_database(project.store):
        has_mirror = any((project.store / MIRROR_FOLDER).glob("*.md"))
        advice = (
            "Its Markdown mirror still has the memories." if has_mirror else "With no mirror, it can only start anew."
        )
        detail = f"{loss} If you have a backup, run `hippo backup --restore FILE`. {advice}"
        return Finding("problem", detail, partial(rebuild_from_mirror, project, home, current_time()))
    if path.exists() and (problem := damage(path)):
        advice = "Run `hippo backup --restore FILE`, or move it away and have `hippo doctor --fix` use the mirror."
        return Finding("problem", f"{path} is damaged ({problem}). {advice}")
    with closing(Store(project, home, Model())) as store, store.write(current_time()) as tx:
        stored = tx.memories.count()
        is_sound = tx.memories.is_index_sound()
    if not is_sound:
        return Finding("problem", "The search index is damaged.", partial(_rebuild_index, project, home))
    return Finding("ok", f"sound, with {stored:,} memories indexed")


def _rebuild_index(project: Project, home: Path) -> None:
    with closing(Store(project, home, Model())) as store, store.write(current_time()) as tx:
        tx.memories.rebuild_index()


def _lesson_files(project: Project, home: Path) -> Finding:
    problems: Sequence[str] = ()
    if (project.store / FILE_NAME).exists():  # opening a missing store would make an empty one
        with closing(Store(project, home, Model())) as store:
            problems = LessonFiles(store).view(Caller(current_time(), project.checkout)).problems
    return Finding("warning", " ".join(problems[:TOLD_PROBLEMS])) if problems else Finding("ok", "none is skipped")


def _sleep(project: Project, home: Path) -> Finding:
    failure = None
    if (project.store / FILE_NAME).exists():  # opening a missing store would make an empty one
        with closing(Store(project, home, Model())) as store, store.read(current_time()) as tx:
            failure = failing_sleep(tx)
    return Finding("problem", failure) if failure else Finding("ok", "no step keeps failing")


def _global_store(home: Path) -> Finding:
    records, lessons = home / "records.db", home / library.FILE_NAME
    if records.exists() and (problem := damage(records)):
        return Finding("problem", f"{records} is damaged ({problem}). Move it away and run `hippo sync` to refill it.")
    if lessons.exists() and (problem := damage(lessons)):
        advice = "Move it away, and it is rebuilt from the signed records. Held lessons then need review again."
        return Finding("problem", f"{lessons} is damaged ({problem}). {advice}")
    return Finding("ok", "sound" if records.exists() else "none yet")


def _model() -> Finding:
    if not has_runtime():
        return Finding("warning", NO_RUNTIME)
    model = Model()
    was_there = model.ready
    if model.embed("a trial") is not None:
        return Finding("ok", model.name)
    detail = f"It is {'damaged' if was_there else 'not downloaded'}, so search is keyword only. Run `hippo embed`."
    return Finding("warning", detail, model.download)


def _peers(home: Path) -> Finding:
    if not (home / "keys").exists():
        return Finding("ok", "no key yet")
    with closing(open_machine(home, credential=os.environ.get("HIPPO_CREDENTIAL"))) as machine:
        key, peers, circles = machine.key.public.hex(), peer_states(machine), all_circles(machine)
    troubles = [f"This machine is revoked in {circle.name}." for circle in circles if not circle.role]
    troubles += [f"{peer.name} ({peer.circle}): {peer.last_error}" for peer in peers if peer.last_error]
    if troubles:
        return Finding("warning", " ".join([*troubles, "See `hippo peer list`, and try `hippo sync`."]))
    return Finding("ok", f"key {key[:12]}; peers: {len(peers)}")


def _privacy(paths: list[Path]) -> Finding:
    def close_up() -> None:
        for path in open_to_others:
            path.chmod(path.stat().st_mode & 0o700)

    if open_to_others := [path for path in paths if path.stat().st_mode & 0o077 and path.suffix != ".lock"]:
        return Finding("problem", f"Other users can read {', '.join(map(str, open_to_others))}.", close_up)
    return Finding("ok", "stores and keys are yours alone")


def _disk(folders: list[Path]) -> Finding:
    for folder in folders:
        if not os.access(folder, os.W_OK):
            return Finding("problem", f"{folder} is read-only here. Check its permissions, or leave the sandbox.")
        if (free := shutil.disk_usage(folder).free) < LOW_DISK_BYTES:
            return Finding("warning", f"Only {free // 1024**2} MiB are free for {folder}. Free some space.")
        if kind := shared_volume(folder):
            return Finding("warning", f"{folder} is on {kind}, where the store is slower. Prefer a local disk.")
    return Finding("ok", "local and writable")
