"""Writing lessons to `.lessons/`, and carrying a change of one over to its file. Nothing is staged or committed."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from hippo_engine.git import git
from hippo_node.caller import Caller
from hippo_node.memory.retire import withdraw
from hippo_node.model import Memory, package_of_file, union
from hippo_node.project.checkouts import Checkouts
from hippo_node.project.view import View
from hippo_node.sharing.repo import folder, lesson_file, screen
from hippo_node.sharing.repo.reading import LessonFiles
from hippo_node.store import meta, where
from hippo_node.store.store import Store
from hippo_proto.errors import InvalidInputError, NotFoundError, RefusedError

STORED_PRECISION = timedelta(milliseconds=1)
NO_FOLDER = "This repository has no .lessons/ for it. That is the team's choice, made with `hippo repo init`."


@dataclass
class Repository:
    _store: Store
    _files: LessonFiles
    _checkouts: Checkouts

    def init(self, caller: Caller, package: str) -> tuple[str, bool, list[Memory]]:
        """Make a folder of lessons. Returns its name, whether it is new, and the lessons that wait for a file."""
        self._check_project()
        name, is_new = folder.create_folder(caller.checkout, package)
        if why := _ignored(caller, name):
            caller.notice(why)
        with self._store.write(caller.now) as tx:
            tx.set_meta(meta.LESSON_FOLDERS, list(union(tx.get_meta(meta.LESSON_FOLDERS), [name])))
            waiting = tx.memories.find(where.ACTIVE, where.equal(for_repo=True, lesson_key=None))
        return name, is_new, [memory for memory in waiting if not screen.refusal(memory)]

    def add(self, caller: Caller, ids: Sequence[str], *, is_reviewed: bool) -> list[Memory]:
        """Give each memory a file, or none of them. Raises RefusedError if one may not have one, or not unreviewed."""
        self._check_project()
        with self._files.lock:
            view = self._files.view(caller)
            with self._store.read(caller.now) as tx:
                memories = {memory.id: memory for memory in map(tx.memories.get, ids)}.values()
            for memory in memories:
                if memory.lesson_key not in view.files and (why := self._obstacle(caller, view, memory, is_reviewed)):
                    raise RefusedError(f"{memory.id} is not written to the repository. {why}")
            return [each if each.lesson_key in view.files else self._file(caller, view, each) for each in memories]

    def take_out(self, caller: Caller, id: str) -> Memory:
        """Remove a lesson's file, and keep the lesson as this user's own. It undoes `add`."""
        with self._files.lock:
            view = self._files.view(caller)
            with self._store.write(caller.now) as tx:
                memory = tx.memories.get(id)
                paths = view.files.get(memory.lesson_key or "", ())
                if not paths or lesson_file.is_above(paths[0]):
                    raise InvalidInputError(f"{memory.id} has no file in this project's .lessons/.")
                # What came from the repository is the project's own fact, and stays out of the mesh.
                declared = "local" if memory.source == lesson_file.SOURCE else memory.declared
                own = replace(memory, for_repo=False, lesson_file=None, lesson_key=None, declared=declared)
                own = tx.memories.revive(own)
                tx.changes.told_differently(urgently=True)
                for path in paths:
                    (caller.checkout / path).unlink(missing_ok=True)
            self._files.view(caller)
        return own

    def approve(self, caller: Caller, path: str) -> Memory:
        """Let a file that the screen holds reach this user's agents, for as long as it says just this."""
        if caller.by_agent:
            raise RefusedError("Only a person can approve a lesson. Ask the user to run this.")
        with self._files.lock:
            if path not in self._files.view(caller).stamps:
                raise NotFoundError(f"{path[:200]} is not a lesson file. `hippo status` names those that are skipped.")
            lesson = lesson_file.parse(path, folder.read_file(caller.checkout, path), caller.now)
            with self._store.write(caller.now) as tx:
                tx.set_meta(meta.APPROVED_LESSONS, [*tx.get_meta(meta.APPROVED_LESSONS), lesson.lesson_key or ""])
            self._files.read_again()
            self._files.view(caller)
        return lesson

    @contextmanager
    def editing(self, caller: Caller, subject: Memory | None = None) -> Iterator["Edit"]:
        """Run a block that changes memories, and then edit or remove the files of those that it changed.

        Raises RefusedError if `subject` has a file that this checkout lacks, since the change could not reach it.
        """
        with ExitStack() as lock:
            lock.enter_context(self._files.lock)
            view = self._files.view(caller)
            if (
                subject
                and subject.lesson_key
                and subject.lesson_key not in view.files
                and subject.state != "superseded"
            ):
                raise RefusedError(
                    f"This checkout lacks {subject.lesson_file}. "
                    f"Change it where it is, or first run `hippo restore {subject.id}`."
                )
            with self._store.read(caller.now) as tx:
                before = tx.memories.find(where.one_of("lesson_key", view.files), where.ACTIVE) if view.files else []
            if not before:  # the block can change no file's lesson, so hooks need not wait for it
                lock.close()
            yield (edit := Edit())
            lock.enter_context(self._files.lock)
            with self._store.read(caller.now) as tx:
                after = tx.memories.by_doc(memory.doc for memory in before)
            if edit.written:
                edit.written = self._place(caller, view, edit.written, [after.get(old.doc, old) for old in before])
            for old in before:
                self._follow(caller, view, old, after.get(old.doc), edit)
            self._files.view(caller)

    @contextmanager
    def undoing(self, caller: Caller) -> Iterator[None]:
        """Run a block that brings superseded lessons back, and then write the files that they had."""
        with self._files.lock:
            view = self._files.view(caller)
            with self._store.read(caller.now) as tx:
                lost = tx.memories.docs(where.SUPERSEDED, ~where.equal(lesson_key=None))
            yield
            with self._store.read(caller.now) as tx:
                back = tx.memories.find(where.one_of("doc", lost), where.ACTIVE)
            for memory in back:
                if memory.lesson_key not in view.files and memory.lesson_file not in view.stamps:
                    self._file(caller, view, memory)

    def _place(self, caller: Caller, view: View, memory: Memory, filed: Sequence[Memory]) -> Memory:
        """Give a lesson that was just written its file, if it is for the repository or rewords one that is."""
        earlier = next((old.lesson_file or "" for old in filed if old.superseded_by == memory.id), "")
        rewords = earlier and memory.declared != "local"
        if memory.lesson_key in view.files or not (memory.for_repo or rewords):
            return memory
        if not (why := self._obstacle(caller, view, memory, False)):
            return self._file(caller, view, memory, replaces=earlier)
        caller.notice(f"It is kept in this clone only. {why}")
        with self._store.write(caller.now) as tx:
            tx.memories.save(memory := replace(memory, for_repo=True, lesson_key=None, lesson_file=None))
        return memory

    def _follow(self, caller: Caller, view: View, old: Memory, new: Memory | None, edit: "Edit") -> None:
        paths = view.files[old.lesson_key or ""]
        if lesson_file.is_above(paths[0]):
            if new and _as_filed(new) != _as_filed(old):
                with self._store.write(caller.now) as tx:
                    tx.memories.save(old)
            if not new or new.state != "active" or _as_filed(new) != _as_filed(old):
                caller.notice(f"{paths[0]} lies above this project, and holds until you edit or delete it yourself.")
            return
        if new and new.state == "active":
            if _as_filed(new) != _as_filed(old):
                self._rewrite(caller, view, old, new, edit)
            return
        successor = edit.written if new and edit.written and new.superseded_by == edit.written.id else None
        if successor and successor.for_repo and not successor.lesson_key:
            caller.notice(f"{paths[0]} stays as it is until then.")
            return
        if new and new.retired and abs(new.retired - caller.now) > STORED_PRECISION:
            return  # another process put it away meanwhile, for a checkout that lacks the file
        removed = [path for path in paths if not edit.written or path != edit.written.lesson_file]
        for path in removed:
            (caller.checkout / path).unlink(missing_ok=True)
        done = f"Removed {', '.join(removed)}" if removed else f"Changed {paths[0]}"
        if removed and successor and successor.lesson_file:
            done += f", which {successor.lesson_file} replaces"
        caller.notice(f"{done}. Commit that for everyone else. Git's history keeps the text.")

    def _rewrite(self, caller: Caller, view: View, old: Memory, new: Memory, edit: "Edit") -> None:
        path, *copies = view.files[old.lesson_key or ""]
        found = self._particulars(caller, new) if _as_filed(new)[2:] != _as_filed(old)[2:] else []
        added = found and set(found) - set(self._particulars(caller, old))
        if why := screen.refusal(new) or (added and f"{min(added)}."):
            with self._store.write(caller.now) as tx:
                tx.memories.save(old)
            raise RefusedError(f"{path} is left as it is. {why} Edit the file yourself.")
        data = lesson_file.amend(path, folder.read_file(caller.checkout, path), old, new)
        written = self._write(caller, new, path, data)
        for copy in copies:
            (caller.checkout / copy).unlink(missing_ok=True)
        if edit.written and edit.written.id == written.id:
            edit.written = written
        caller.notice(f"Changed {path}. Commit that for everyone else.")

    def _obstacle(self, caller: Caller, view: View, memory: Memory, is_reviewed: bool) -> str | None:
        place = _folder_for(view, memory)
        if why := screen.refusal(memory) or (_ignored(caller, place) if place else NO_FOLDER):
            return why
        if is_reviewed or not (found := self._particulars(caller, memory)):
            return None
        return (
            f"The repository may be public, and {'; '.join(found[:3])}. "
            f"Reword it, or a person can run `hippo repo add {memory.id}`."
        )

    def _particulars(self, caller: Caller, memory: Memory) -> list[str]:
        from hippo_node.sharing.repo.particulars import particulars  # the gate is slow to import

        return particulars(memory, self._checkouts.profiles(caller))

    def _file(self, caller: Caller, view: View, memory: Memory, replaces: str = "") -> Memory:
        """Give a lesson a file, the very one that it had if git has that. It overwrites none but `replaces`."""
        if data := _as_committed(caller, memory, replaces):
            return self._write(caller, memory, memory.lesson_file or "", data)
        if not (place := _folder_for(view, memory)):
            return memory
        stays_in_place = replaces.startswith(f"{place}/")
        # Under a new name, an ignored file would be committed, and `git commit -a` would only delete a tracked one.
        is_tracked = stays_in_place and git(caller.checkout, "ls-files", f":(literal){replaces}")
        if is_tracked or (replaces and git(caller.checkout, "check-ignore", replaces)):
            return self._write(caller, memory, replaces, lesson_file.render(memory, package_of_file(replaces)))
        if stays_in_place:  # people sort their lessons into folders
            place = posixpath.dirname(replaces)
        data = lesson_file.render(memory, package_of_file(f"{place}/"))
        paths = (f"{place}/{name}" for name in lesson_file.file_names(memory, data, replaces))
        return self._write(caller, memory, next(path for path in paths if _is_free(caller, path, data, replaces)), data)

    def _write(self, caller: Caller, memory: Memory, path: str, data: bytes) -> Memory:
        read = lesson_file.parse(path, data, caller.now)
        if reasons := screen.risks(read):
            caller.notice(f"It {' and '.join(reasons)}, so each teammate must approve {path}. Reword it if you can.")
        folder.write_file(caller.checkout, path, data)
        with self._store.write(caller.now) as tx:
            # A branch may have had this very file, and then its lesson gives way to this one.
            twins = tx.memories.find(where.equal(lesson_key=read.lesson_key), ~where.equal(id=memory.id))
            unfiled = (replace(twin, lesson_key=None, lesson_file=None) for twin in twins)
            tx.memories.save(*(twin.superseded(memory.id, tx.now, folded=True) for twin in unfiled))
            if tx.share_log.still_shared([memory.id]):
                (memory,) = withdraw(tx, [memory])
            filed = replace(memory, for_repo=True, lesson_file=path, lesson_key=read.lesson_key, paths=read.paths)
            tx.audit.add("file", [memory.id])
            if read.lesson_key in (forgotten := tx.get_meta(meta.FORGOTTEN_FILES)):
                tx.set_meta(meta.FORGOTTEN_FILES, {key: at for key, at in forgotten.items() if key != read.lesson_key})
            return tx.memories.revive(filed)

    def _check_project(self) -> None:
        if self._store.is_user_wide or not self._store.adopted:
            raise InvalidInputError("This needs a project that you have set up. Run `hippo init` in its top folder.")


@dataclass
class Edit:
    """One call that changes memories."""

    written: Memory | None = None  # set by the block, and afterwards as it stands with its file


def _folder_for(view: View, memory: Memory) -> str | None:
    """Choose the folder of the innermost package that the lesson is confined to, or else the project's."""
    folders = [path for path in view.folders if (view.checkout / path).is_dir() and not lesson_file.is_above(path)]
    packages = {package_of_file(f"{path}/"): path for path in folders}
    fitting = [package for package in packages if not package or lesson_file.fits_in(memory, package)]
    return packages[max(fitting, key=len)] if fitting else None


def _ignored(caller: Caller, folder: str) -> str | None:
    if git(caller.checkout, "check-ignore", f"{folder}/lesson.md"):
        return f"Git ignores {folder}/, so no lesson is written there. Change .gitignore, then run `hippo repo init`."
    return None


def _as_filed(memory: Memory) -> tuple[object, ...]:
    return memory.pinned, memory.is_error, memory.paths, memory.cites, *memory.commands


def _as_committed(caller: Caller, memory: Memory, replaces: str) -> bytes:
    """Return a lesson's file from the last commit, if that is still this lesson and its path is free. Else nothing."""
    if not (path := memory.lesson_file) or lesson_file.is_above(path):
        return b""
    data = folder.committed_file(caller.checkout, path)
    is_same = lesson_file.key_of(path, data) == memory.lesson_key and _is_free(caller, path, data, replaces)
    return data if is_same and lesson_file.parse(path, data, caller.now).reach == memory.reach else b""


def _is_free(caller: Caller, path: str, data: bytes, replaces: str) -> bool:
    return path == replaces or folder.is_free_for(caller.checkout, path, data)
