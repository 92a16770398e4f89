"""Moving a store to where it belongs: out of the work tree, or after a subfolder that has moved.

The move is one rename. Where that is impossible, a copy is renamed into place, and the original is removed afterwards.
So a kill leaves a whole store at one place or the other, and the next run finishes the job.
"""

import errno
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from filelock import FileLock

from hippo_engine.adoption import is_adopted, tracked_files
from hippo_engine.git import git
from hippo_engine.local.files import private_folder, sync_path
from hippo_engine.local.places import ID_FILE, STORE, proper_store, store_of
from hippo_engine.local.project import Project, ignored_folder, leave_trail, seal

RENAME_COMMITS = 500
_COPIED_FROM = "copied-from"  # in a copy whose original is still to be removed


def relocate(project: Project, home: Path) -> None:
    """Put the store in its proper place. Where that cannot be done now, it works on where it is."""
    target = Path(proper_store(str(project.root)))
    with suppress(OSError, sqlite3.Error):
        if project.store != target or (target / _COPIED_FROM).exists():
            with FileLock(private_folder(target.parent) / "move.lock"):
                if project.store != target:
                    _move(project, home, target)
                _remove_original(project, target)
        leave_trail(project)


def follow_rename(folder: Path) -> None:
    """Give a subfolder the store that it had under an earlier name, which git's history shows.

    The trail does not lead there if it was cleaned away, or if a pull made the rename.
    """
    target = Path(proper_store(str(folder)))
    if Path(store_of(str(folder)), ID_FILE).exists() or not any(target.parent.glob("store-*")):
        return
    top = Path((git(folder, "rev-parse", "--show-toplevel") or str(folder)).rstrip("\n"))
    renames = ("-M", "--diff-filter=R", "--name-status", "-z")
    listings = git(top, "diff", "--cached", *renames), git(top, "log", f"-{RENAME_COMMITS}", "--format=", *renames)
    fields = "".join(filter(None, listings)).split("\0")
    moves = ((top / old, top / new) for old, new in zip(fields[1::3], fields[2::3], strict=False))
    # A file is as deep in its old folder as in its new one.
    depths = ((old, len(new.parts) - len(folder.parts)) for old, new in moves if folder in new.parents)
    for was in dict.fromkeys(Path(*old.parts[:-depth]) for old, depth in depths):
        store = Path(proper_store(str(was)))
        if top in was.parents and (store / ID_FILE).exists() and git(top, "ls-files", f":(literal){was}") == "":
            store.rename(target)
            sync_path(target.parent)
            return


def _move(project: Project, home: Path, target: Path) -> None:
    source, adopted, tracked = project.store, is_adopted(project, home), tracked_files(project)
    if not adopted and (tracked or links_in(source)):  # someone else's files, which stay as they came
        return
    if target == project.root / STORE:
        ignored_folder(project.root)
    if not tracked and not source.is_symlink():
        try:
            source.rename(target)
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        else:
            sync_path(target.parent)
            return
    if not any(map(_is_open, source.glob("*.db"))):
        _copy(source, target, sealed=adopted)


def links_in(store: Path) -> list[Path]:
    """The symbolic links in a store or on the way to it."""
    return [path for path in (store.parent, store, *store.rglob("*")) if path.is_symlink()]


def _is_open(database: Path) -> bool:
    """Whether another process has it open: the last to close a database removes its log."""
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("SELECT count(*) FROM sqlite_schema")
    return Path(f"{database}-wal").exists()


def _copy(source: Path, target: Path, *, sealed: bool) -> None:
    draft = target.with_name(f"{target.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(source, draft)
    draft.chmod(0o700)
    (draft / _COPIED_FROM).write_bytes(os.fsencode(source))
    if sealed:
        seal(draft)
    for path in (*draft.rglob("*"), draft):
        sync_path(path)
    draft.rename(target)
    sync_path(target.parent)


def _remove_original(project: Project, target: Path) -> None:
    """Remove what a copy was made from, except the files that git tracks."""
    note = target / _COPIED_FROM
    if not note.exists():
        return
    source = Path(os.fsdecode(note.read_bytes()))
    id_file = source / ID_FILE  # it goes last, since it is the proof that this folder is the original
    if id_file.is_file() and id_file.read_bytes() == (target / ID_FILE).read_bytes() and not source.samefile(target):
        tracked = {source / name for name in (git(source, "ls-files", "-z") or "").split("\0")}
        for path in [*sorted(set(source.rglob("*")) - {id_file}, reverse=True), id_file]:
            if path not in tracked:
                _remove(path)
        _remove(source)
    note.unlink()


def _remove(path: Path) -> None:
    """Remove a file, a link or an empty folder."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
    elif not any(path.iterdir()):
        path.rmdir()
