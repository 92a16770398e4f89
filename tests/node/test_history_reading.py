import json
import subprocess
from datetime import UTC, datetime

import pytest

from hippo_node.learning.git.commits import head, read_commits
from hippo_node.learning.git.migrations import Migration, migrations_of, still_in_use
from hippo_node.project.current_work import current_work
from hippo_proto.errors import UnavailableError
from tests.machines import git, make_repository

MODULE = "".join(f"def step_{number}():\n    return {number}\n" for number in range(20))


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path / "app")


def write(folder, files):
    """A file whose text is None is deleted."""
    for name, text in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.unlink() if text is None else path.write_text(text, encoding="utf-8")


def commit(folder, message, files=None):
    write(folder, files or {})
    git(folder, "add", "-A")
    git(folder, "commit", "-q", "--allow-empty", "--allow-empty-message", "-m", message)
    return head(folder)


def messages(folder, since=None, exclude=()):
    return [found.message for found in read_commits(folder, since=since, exclude=exclude)]


def migrations(folder):
    return [migration for found in read_commits(folder, since=None) for migration in migrations_of(found)]


def package(**sections):
    return json.dumps({section: dict.fromkeys(names, "1.0") for section, names in sections.items()})


def test_commits_come_oldest_first_with_or_without_changes(repository):
    commit(repository, "")
    tip = commit(repository, "Subject\n\n:100644 a body that looks like a change")
    commits = list(read_commits(repository, since=None))
    assert [found.message for found in commits] == ["Start", "", "Subject\n\n:100644 a body that looks like a change"]
    assert (commits[-1].hash, commits[-1].author) == (tip, "testauthor")
    assert commits[-1].time.timestamp() == int(git(repository, "log", "-1", "--format=%ct"))


def test_since_goes_by_the_committer_date(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    repository = make_repository(tmp_path / "app")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-03-01T00:00:00Z")
    commit(repository, "Later")
    assert messages(repository, since=datetime(2020, 2, 1, tzinfo=UTC)) == ["Later"]
    assert messages(repository, since=datetime(1900, 1, 1, tzinfo=UTC)) == ["Start", "Later"]


def test_earlier_tips_are_left_out_even_when_rewritten_or_unknown(repository):
    earlier = commit(repository, "First try")
    git(repository, "commit", "-q", "--amend", "--allow-empty", "-m", "Second try")
    assert messages(repository, exclude=[earlier, "f" * 40, "--all"]) == ["Second try"]
    assert messages(repository, exclude=[head(repository)]) == []


def test_there_is_no_history_without_a_repository_a_commit_or_git(tmp_path, repository, monkeypatch):
    (tmp_path / "empty").mkdir()
    git(tmp_path / "empty", "init", "-q", "-b", "main")
    for folder in (tmp_path, tmp_path / "empty", tmp_path / "missing"):
        assert (head(folder), messages(folder), current_work(folder)) == (None, [], "")
    monkeypatch.setenv("PATH", str(tmp_path))
    assert (head(repository), messages(repository), current_work(repository)) == (None, [], "")


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("--depth=1", ["Move"]),
        ("--filter=blob:none", ["Start", "Add", "Move"]),
        ("--filter=tree:0", ["Start", "Add", "Move"]),
    ],
)
def test_shallow_and_partial_clones_give_each_message_once(tmp_path, repository, option, expected):
    commit(repository, "Add", {"old.py": MODULE, "package.json": package(dependencies=["vue"])})
    commit(repository, "Move", {"old.py": None, "new.py": MODULE + "# moved\n", "package.json": "{}"})
    git(repository, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "-q", option, repository.as_uri(), "clone")
    assert messages(tmp_path / "clone") == expected
    assert migrations(tmp_path / "clone") == []


def test_a_damaged_history_is_an_error_and_not_an_empty_one(repository):
    lost = head(repository)
    commit(repository, "Second")
    (repository / ".git" / "objects" / lost[:2] / lost[2:]).unlink()
    with pytest.raises(UnavailableError, match="git fsck"):
        messages(repository)


def test_odd_encodings_and_huge_messages_are_read(repository):
    for encoding, message in (("latin1", "Caf\xe9".encode("latin1")), ("utf-8", b"Huge\n\n" + b"word " * 100_000)):
        command = ["git", "-c", f"i18n.commitEncoding={encoding}", "commit", "-q", "--allow-empty", "-F", "-"]
        subprocess.run(command, cwd=repository, input=message, check=True)
    commit(repository, "Last")
    git(repository, "config", "i18n.logOutputEncoding", "latin1")
    _, accented, huge, last = messages(repository)
    assert (accented, huge[:4], last) == ("Café", "Huge", "Last")
    assert len(huge) < 20_000


def test_private_spans_go_before_the_message_is_cut_into_sentences(repository):
    commit(repository, "Fix the export\n\n<private>\n\nIt fails because of one customer.\n\n</private>")
    assert messages(repository)[-1] == "Fix the export"


def test_a_subfolder_sees_only_its_own_commits_and_paths(repository):
    commit(repository, "Add the API", {"api/old.py": MODULE})
    commit(repository, "Add the site", {"site/index.js": "export {}\n"})
    commit(repository, "Tidy the API", {"api/old.py": None, "api/new.py": MODULE})
    assert messages(repository / "api") == ["Add the API", "Tidy the API"]
    assert migrations(repository / "api") == [Migration("old.py", "new.py")]


def test_only_a_dependency_that_is_gone_from_every_manifest_counts_as_removed(repository):
    before = package(dependencies=["left-pad", "vue", "zod", "shared", "returns"])
    commit(repository, "Add", {"package.json": before, "site/package.json": package(dependencies=["shared"])})
    commit(repository, "Tidy", {"package.json": package(dependencies=["vue"], devDependencies=["zod"])})
    commit(repository, "Break", {"package.json": "{"})
    commit(repository, "Mend", {"package.json": package(dependencies=["vue", "returns"]).replace("1.0", "2.0")})
    assert migrations(repository) == [Migration("left-pad", "")]


def test_the_message_says_what_took_the_place_of_a_removed_dependency(repository):
    commit(repository, "Add", {"requirements.txt": "requests==2.31\n"})
    commit(repository, "Replace requests with httpx", {"requirements.txt": "httpx\n"})
    assert migrations(repository) == [Migration("requests", "httpx")]


@pytest.mark.parametrize(
    ("path", "before", "after", "removed"),
    [
        ("go.mod", "require example.com/a/b/v2 v2.1.0\n", "require example.com/a/b/v3 v3.0.0\n", []),
        ("go.mod", "go 1.22\nrequire example.com/a/b v1.1.0\n", "go 1.22\n", ["a/b"]),
        ("build.gradle.kts", 'implementation("com.example:okio:3.0")\n', "\n", ["okio"]),
        ("Dockerfile", "FROM node:20\n", "FROM debian:12\n", []),
        ("Gemfile", "gem 'puma'\n", None, []),
    ],
)
def test_major_versions_images_and_deleted_manifests_remove_nothing(repository, path, before, after, removed):
    commit(repository, "Add", {path: before})
    commit(repository, "Edit", {path: after})
    assert [migration.old for migration in migrations(repository)] == removed


def test_a_folder_that_moves_is_one_migration_and_a_lone_module_is_another(repository):
    names = ("src/pay/card.py", "src/pay/bank/iban.py", "src/mail/send.py", "src/mail/stay.py", "logo.png")
    files = {name: f"# {name}\n" * 30 for name in names}
    commit(repository, "Add", files)
    git(repository, "mv", "src/pay", "src/billing")
    git(repository, "mv", "src/mail/send.py", "src/send.py")
    git(repository, "mv", "logo.png", "mark.png")
    commit(repository, "Rearrange")
    assert set(migrations(repository)) == {
        Migration("src/pay", "src/billing"),
        Migration("src/mail/send.py", "src/send.py"),
    }


def test_a_name_is_still_in_use_while_several_source_files_have_it(repository):
    migration = Migration("copy_bytes", "copy_checked")
    commit(repository, "Add", dict.fromkeys(("a.c", "b.c", "c.c", "CHANGELOG", "notes.md"), "copy_bytes(x);\n"))
    assert still_in_use(repository, migration)
    commit(repository, "Convert one", {"a.c": "copy_bytes_checked(x);\n"})
    assert not still_in_use(repository, migration)


def test_current_work_names_the_branch_files_identifiers_and_last_commits(repository):
    commit(repository, "fix: retry the webhook (#12)", {"billing/invoice.py": MODULE})
    git(repository, "switch", "-q", "-c", "feature/42-refund-rounding")
    edit = "import decimal\n" + MODULE + "total = round_half_even(amount)\n"
    write(repository, {"billing/invoice.py": edit, "taxes/vat rates.py": "", "uv.lock": "locked_name"})
    query = current_work(repository)
    for expected in (
        "refund rounding",
        "invoice.py",
        "vat rates.py",
        "decimal",
        "round_half_even",
        "retry the webhook",
    ):
        assert expected in query
    for unexpected in ("feature", "42", "#12", "lock"):
        assert unexpected not in query


def test_current_work_on_a_clean_trunk_is_its_last_subjects(repository):
    assert current_work(repository) == "Start"


def test_current_work_stays_short_for_a_huge_diff(repository):
    commit(repository, "Long " * 300, {f"module_{number}.py": "" for number in range(60)})
    names = "".join(f"name_{first}{second} = 1\n" for first in "abcdefgh" for second in "abcdefgh")
    write(repository, {f"module_{number}.py": names * 50 for number in range(60)})
    assert 300 < len(current_work(repository)) <= 600


def test_a_repository_cannot_make_us_run_its_diff_programs(repository, tmp_path):
    commit(repository, "Add", {".gitattributes": "*.py diff=ours\n", "a.py": MODULE})
    for setting in ("diff.external", "diff.ours.textconv"):
        git(repository, "config", setting, f"touch '{tmp_path / 'ran'}'; true")
    write(repository, {"a.py": "changed_name = 1\n"})
    assert "changed_name" in current_work(repository)
    assert messages(repository) == ["Start", "Add"]
    assert not (tmp_path / "ran").exists()
