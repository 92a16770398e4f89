"""Histories that git accepts, or half accepts, and that no tidy project has."""

import json
import subprocess
from datetime import UTC

import pytest

from tests.machines import git

BODY = b"\n\nThe pool leaked a connection on every timeout, because the retry opened a new cursor first."
FIX = b"fix: close the cursor before retrying" + BODY
LAST_FIX = "fix: lock the queue\n\nTwo workers raced and lost jobs, because the queue was read without a lock."
CODE = b"".join(b"step_%d = %d\n" % (number, number) for number in range(20))
FILE, LINK, SUBMODULE = b"100644", b"120000", b"160000"


def run(folder, *args, given=b""):
    return subprocess.run(["git", *args], cwd=folder, input=given, capture_output=True, check=True).stdout.strip()


def raw_commit(folder, files=None, message=FIX, author=b"A <a@example.com>", date=None, header=b""):
    """A commit of exactly these files, without git's checks. A file is its content, or a mode and its content."""
    entries = b""
    for path, file in (files or {}).items():
        mode, content = file if isinstance(file, tuple) else (FILE, file)
        blob = run(folder, "hash-object", "-w", "--stdin", given=content)
        entries += b"%s %s\t%s\0" % (mode, blob, path)
    run(folder, "read-tree", "--empty")
    run(folder, "update-index", "-z", "--index-info", given=entries)
    date = run(folder, "var", "GIT_COMMITTER_IDENT").split(b"> ")[1] if date is None else date
    text = b"tree %s\nparent %s\n" % (run(folder, "write-tree"), run(folder, "rev-parse", "HEAD"))
    text += b"author %s %s\ncommitter %s %s\n%s\n%s" % (author, date, author, date, header, message)
    made = run(folder, "hash-object", "-w", "-t", "commit", "--literally", "--stdin", given=text).decode()
    (folder / ".git" / run(folder, "symbolic-ref", "HEAD").decode()).write_text(f"{made}\n")
    return made


def moved(old, new, content=CODE):
    return [{"files": {old: content}}, {"files": {new: content}}]


def dependency_removed(name):
    manifests = (json.dumps({"dependencies": names}).encode() for names in ({name: "1", "left-pad": "1"}, {}))
    return [{"files": {b"package.json": manifest}} for manifest in manifests]


ODDITIES = {
    "a file moves into a dot folder": moved(b"ci.yaml", b".github/workflows/ci.yaml", b"name: x\n"),
    "a file is renamed to a manifest": moved(b"deps.txt", b"requirements.txt", b"flask\n"),
    "a file is renamed to a Dockerfile": moved(b"api/api.dockerfile", b"api/Dockerfile", b"FROM python:3\n"),
    "a manifest is renamed to a file": moved(b"requirements.txt", b"deps.txt", b"flask\n"),
    "a manifest changes its kind": moved(b"package.json", b"Cargo.toml", b"{}"),
    "a path is not UTF-8": moved(b"caf\xe9/\xff.py", b"th\xe9/\xfe.py"),
    "a path has line ends": moved(b"a\nb/c\r.py", b"d\n/e\n.py"),
    "a path looks like git's output": moved(b":100644 100644 a b M.py", b"\n:x 12.py"),
    "a path is punctuation": moved(b'"*/-(.py', b"^/^.py"),
    "a path is very long": moved(b"deep/" * 700 + b"a.py", b"b.py"),
    "a manifest is a link": [{"files": {b"package.json": (LINK, b"../x")}}, {}],
    "a manifest is a submodule": [{"files": {b"go.mod": (SUBMODULE, b"x")}}, {}],
    "a manifest is deeply nested": [{"files": {b"package.json": b"[" * 100_000}}, {}],
    "a dependency has half a character": dependency_removed("left\ud800pad"),
    "a dependency has a NUL": dependency_removed("left\0pad"),
    "a dependency has no name": dependency_removed(""),
    "a dependency has a huge name": dependency_removed("left pad " * 30_000),
    "the message is empty": [{"message": b""}, {"message": b"\n \n"}],
    "the message is not UTF-8": [{"message": FIX + b" \xff\xed\xa0\x80"}],
    "the message has a NUL": [{"message": FIX + b"\0:a\0b"}],
    "the message is huge": [{"message": FIX + b" It failed because of that." * 200_000}],
    "the message is one word": [{"message": b"fix: " + b"x" * 100_000 + BODY}],
    "the message is private": [{"message": b"<private>" + FIX}],
    "the encoding is unknown": [{"header": b"encoding no-such\n"}],
    "the encoding is wrong": [{"header": b"encoding UTF-16\n"}, {"header": b"encoding IBM037\n"}],
    "the author is empty": [{"author": b"<>"}],
    "the author is huge": [{"author": b"\xff\xf0\x9f\x98\x80" * 9000 + b" <a@example.com>"}],
    "the author is all secrets": [{"author": b"pwd=Zq8x7Kp2 " * 40 + b"<a@example.com>"}],
    "the date is 1970": [{"date": b"0 +0000"}],
    "the date is negative": [{"date": b"-1000 +0000"}],
    "the date is missing": [{"date": b""}],
    "the date is words": [{"date": b"yesterday noon"}],
    "the date is past the year 9999": [{"date": b"999999999999 +9999"}],
    "the date has thousands of digits": [{"date": b"9" * 5000 + b" +0000"}],
}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_commit_is_read_and_so_are_those_after_it(project, oddity):
    project.day = -1
    project.remember("Use `left-pad` and left\ufffdpad, never a.py, to pad")
    project.day = 1
    project.commit("Start")
    for fields in ODDITIES[oddity]:
        raw_commit(project.folder, **fields)
    last = raw_commit(project.folder, message=LAST_FIX.encode())

    report = project.Learn(days=36_500)

    assert last in [lesson.commit for lesson in report.lessons]
    assert not project.notices
    assert report.commits == int(git(project.folder, "rev-list", "--count", "HEAD"))
    project.Sleep()
    assert not project.notices
    assert "Two workers raced" in project.hippo("list", "--json").stdout


def test_a_move_into_a_dot_folder_is_followed_by_notes_on_the_old_path(make_project):
    project = make_project(files={"ci/lint.yaml": "name: lint\n", "ci/run.sh": "make\n"})
    project.day = -1
    note = project.remember("The linter's version is pinned in ci/lint.yaml")
    project.day = 0
    (project.folder / ".github" / "workflows").mkdir(parents=True)
    git(project.folder, "mv", "ci/lint.yaml", ".github/workflows/")
    project.commit("Tidy")
    report = project.Sleep()
    assert (report.invalidated, list(report.failures), report.skipped_commits) == ([], [], [])
    assert project.get(note).stale_reason == "ci/lint.yaml is now .github/workflows/lint.yaml"


def test_a_wrong_clock_hides_no_earlier_commit_and_dates_no_lesson_in_the_future(project):
    early = raw_commit(project.folder)
    raw_commit(project.folder, message=b"Tidy", date=b"86400 +0000")
    raw_commit(project.folder, message=LAST_FIX.encode(), date=b"99999999999 +0000")
    first, last = project.Learn().lessons
    assert first.commit == early
    assert project.get(last.id).created.ToDatetime(UTC) <= project.now


def test_a_garbled_path_is_not_taken_as_gone(project):
    raw_commit(project.folder, {b"caf\xe9/a.py": CODE, b"caf\xe9/stays.py": b"1"})
    raw_commit(project.folder, {b"tea/a.py": CODE, b"caf\xe9/stays.py": b"1"})
    assert not project.Learn().migrations


@pytest.mark.parametrize("has_learned_before", [False, True])
def test_the_commits_after_a_missing_one_are_learned(project, has_learned_before):
    if has_learned_before:
        project.Learn()
    lost = project.commit("Lost")
    project.commit("Its child")
    last = project.commit(LAST_FIX)
    (project.folder / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    report = project.Learn()
    assert [lesson.commit for lesson in report.lessons] == [last]
    assert "git fsck" in report.error
