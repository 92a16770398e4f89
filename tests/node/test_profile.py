import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from hippo_engine.words.spelling import key
from hippo_node.project import name_cache, names, symbols, tree
from hippo_node.project.names import Kind
from hippo_node.project.profile import Profiler
from hippo_proto.errors import UnavailableError
from tests.machines import files_holding, git, make_repository

PYPROJECT = '[project]\nname = "zorbpay"\ndependencies = ["Django>=5", "psycopg[binary]"]\n'


def kinds(profile, name):
    return {kind for _, kind in profile.names.find(np.array([names.name_digest(key(name))], np.uint64))}


def entries(profile):
    return profile.names.entries.tobytes()


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


@pytest.fixture
def profile_of(tmp_path):
    return lambda files: Profiler(write(tmp_path / "app", files), tmp_path / "cache").current()


@pytest.fixture
def root(tmp_path):
    files = {"pyproject.toml": PYPROJECT, "app/books.py": "class ZorbLedger: ...\n", ".gitignore": "out/\n"}
    return make_repository(tmp_path / "billing", files)


@pytest.fixture
def profiler(root, tmp_path):
    return Profiler(root, tmp_path / "cache")


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "class A:\n    async def flush_quib(self): ..."),
        ("a.py", "def broken(:\ndef flush_quib[T](x: T): ..."),
        ("a.py", "FLUSH_QUIB: int = 3"),
        ("a.ts", "export default async function flushQuib() {}"),
        ("a.ts", "export const flushQuib = () => 1"),
        ("a.ts", "class A {\n  private async flushQuib(a: string): Promise<void> {\n"),
        ("a.tsx", "function A() {\n  const flushQuib = async (a) => {"),
        ("a.rs", "impl A {\n    pub(crate) const fn flush_quib() {}"),
        ("a.go", "func (l *Ledger) FlushQuib() error {"),
        ("a.go", "type (\n\tFlushQuib struct {\n"),
        ("A.java", "  public static Map<String, Long> flushQuib(int a) {"),
        ("A.java", "  void flushQuib(int a);"),
        ("a.kt", "internal suspend fun <T> Ledger.flushQuib() {"),
        ("a.rb", "module A\n  def self.flush_quib!\r\n"),
        ("a.sql", 'CREATE TABLE IF NOT EXISTS public."flush_quib" ('),
        ("main.tf", 'resource "aws_s3_bucket" "flush-quib" {'),
        ("a.yaml", "metadata:\n  name: flush-quib"),
        ("compose.yaml", "services:\n  flush-quib:\n    image: redis"),
        ("a.ts", "class A {\n  get flushQuib(): boolean {\n"),
        ("a.sh", "flush_quib() {"),
        ("bin/deploy", "#!/bin/sh\nflush_quib() {"),
        ("Makefile", "flush-quib: build"),
        (".env.example", "FLUSH_QUIB=1"),
    ],
)
def test_definitions_are_found(path, source):
    assert symbols.is_source(path)
    assert ("flushquib", Kind.SYMBOL) in set(symbols.names_in(path, source))


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "from lib import flush_quib\nflush_quib(3)"),
        ("a.ts", "const { flushQuib } = lib\n  flushQuib(a)"),
        ("A.java", "  @Override\n  public void flushQuib() {\n    return flushQuib(\n"),
        ("a.kt", "  override fun flushQuib() {"),
    ],
)
def test_a_name_that_is_only_used_or_overridden_is_not_the_projects(path, source):
    assert not list(symbols.names_in(path, source))


@pytest.mark.parametrize(
    ("path", "text", "dependency", "stack"),
    [
        ("pyproject.toml", PYPROJECT, "django", {"python", "django", "postgresql"}),
        ("pyproject.toml", '[tool.poetry.group.dev.dependencies]\nflask = "*"', "flask", {"flask"}),
        ("requirements-dev.txt", "-r base.txt\n# no\npandas==2.1 \\\n  --hash=sha256:0", "pandas", {"numpy"}),
        ("setup.py", 'setup(name="a", install_requires=["celery>=5"])', "celery", {"celery"}),
        ("setup.cfg", "[options]\ninstall_requires =\n  fastapi", "fastapi", {"fastapi", "pydantic"}),
        ("web/package.json", '{"devDependencies": {"next": "15"}}', "next", {"nextjs", "react", "javascript"}),
        ("Cargo.toml", '[workspace.dependencies]\ntokio = { version = "1" }', "tokio", {"rust", "tokio"}),
        ("go.mod", "module a\nrequire (\n\tgithub.com/spf13/cobra v1.8.0\n)", "spf13/cobra", {"go", "cobra"}),
        (
            "pom.xml",
            '<project xmlns="urn:pom"><parent><groupId>org.a</groupId>'
            "<artifactId>spring-boot</artifactId></parent></project>",
            "org.a/spring-boot",
            {"java", "maven", "spring"},
        ),
        ("build.gradle.kts", 'implementation("androidx.core:core:1.0")', "androidx.core/core", {"android", "gradle"}),
        ("Gemfile", "gem 'rails', '~> 7'", "rails", {"ruby", "rails"}),
        ("Dockerfile.dev", "FROM --platform=linux/amd64 nginx:1", "nginx", {"docker", "nginx", "linux"}),
        ("compose.yaml", "services:\n  db:\n    image: docker.io/library/postgres:16", "postgres", {"postgresql"}),
        ("chart/Chart.yaml", "name: a\ndependencies:\n  - name: redis", "redis", {"helm", "kubernetes", "redis"}),
        ("main.tf", 'provider "aws" {}', "aws", {"terraform", "aws"}),
        (".github/workflows/ci.yml", "runs-on: windows-latest", "windows", {"github-actions", "windows"}),
    ],
)
def test_manifests_give_dependencies_and_the_stack(profile_of, path, text, dependency, stack):
    profile = profile_of({path: text})
    assert dependency in profile.ecosystems
    assert stack <= profile.stack
    assert not profile.warnings


def test_the_stack_has_this_platform_and_nothing_unused(profile_of, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    assert profile_of({"src/main.rs": "", "docs/go/python.md": ""}).stack == {"rust", "macos"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_manifest_saved_on_windows_reads_the_same(profile_of, encoding):
    text = "# dépendances de la société\r\nrequests>=2\r\nDjango\r\n"
    assert profile_of({"requirements.txt": text.encode(encoding)}).ecosystems.keys() == {"requests", "django"}


@pytest.mark.parametrize(
    "source",
    [
        *(f"class ZorbLedger: ...  # café{' ¤§¶' * 99}".encode(e) for e in ("utf-8-sig", "utf-16", "cp1252")),
        b"class ZorbLedger:\xff\0",
    ],
    ids=range(4),
)
def test_a_source_in_any_encoding_gives_its_names(profile_of, source):
    assert kinds(profile_of({"a.py": source}), "ZorbLedger")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("package.json", "{,"),
        ("package.json", '{"dependencies": ["a"]}'),
        ("package.json", "[" * 100_000),
        ("package.json", " " * 2**20 + "{}"),
        ("Cargo.toml", bytes(range(256))),
        ("pom.xml", "<project>"),
        ("setup.py", "print 'old'"),
        ("setup.cfg", "no section"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_an_unreadable_manifest_is_skipped_with_a_warning(profile_of, path, content):
    profile = profile_of({path: content, "pyproject.toml": PYPROJECT})
    assert [path in warning for warning in profile.warnings] == [True]
    assert profile.complete
    assert "django" in profile.ecosystems


def test_a_warning_gives_the_line_and_quotes_nothing(profile_of):
    (warning,) = profile_of({"setup.cfg": "\nhunter2"}).warnings
    assert "hunter2" not in warning
    assert "line 2" in profile_of({"package.json": '{\n"name": }'}).warnings[0]


def test_trailing_spaces_and_emoji_change_nothing(profile_of):
    files = {
        "go.mod": "module a \nrequire github.com/spf13/cobra v1.8.0 \n",
        "pyproject.toml": '[project]\ndescription = "Rigi 👩\u200d🎨 ✅"\nauthors = [{name = "Zoë Müller"}]',
    }
    profile = profile_of(files)
    assert profile.ecosystems.keys() == {"spf13/cobra"}
    assert kinds(profile, "Zoe Muller")


def test_the_teams_own_packages_are_names_and_not_dependencies(profile_of):
    uses = {"@quibco/ledger-kit": "workspace:*", "frob-auth": "git+ssh://git@example.com/a.git", "zod": "4"}
    profile = profile_of({"package.json": json.dumps({"name": "@quibco/shop", "dependencies": uses})})
    assert profile.ecosystems.keys() == {"zod"}
    assert kinds(profile, "ledger-kit") == kinds(profile, "frob-auth") == {Kind.PACKAGE}
    assert Kind.PROJECT in kinds(profile, "quibco")


@pytest.mark.parametrize(
    "url", ["git@code.frobworks.com:quibco/wumpus.git", "https://me:pw@code.frobworks.com:8443/quibco/wumpus"]
)
def test_git_gives_the_remote_and_the_people(root, profiler, url):
    profiler.current()
    git(root, "remote", "add", "origin", url)
    git(root, "commit", "--allow-empty", "-m", "More", "--author", "Zoë Quillfeather <zquill@plinthco.net>")
    profile = profiler.current()
    assert kinds(profile, "quibco") == kinds(profile, "wumpus") == {Kind.PROJECT}
    assert kinds(profile, "frobworks.com") == kinds(profile, "plinthco.net") == {Kind.HOST}
    assert kinds(profile, "Zoe Quillfeather") == kinds(profile, "zquill") == {Kind.PERSON}


def test_untracked_files_count_and_ignored_ones_do_not(root, profiler):
    write(root, {"new.py": "class FreshQuib: ...", "out/a.py": "class BuiltQuib: ...", "node_modules/a/b.js": ""})
    profile = profiler.current()
    assert profile.paths == (".gitignore", "app/books.py", "new.py", "pyproject.toml")
    assert kinds(profile, "FreshQuib")
    assert not kinds(profile, "BuiltQuib")


def test_a_repository_inside_the_tree_is_read(root, profiler):
    make_repository(root / "inner", {"a.py": "class InnerQuib: ..."})
    assert kinds(profiler.current(), "InnerQuib")
    git(root, "add", "inner")
    assert "inner/a.py" in profiler.current().paths


def test_a_project_that_an_outer_repository_ignores_is_read(root, tmp_path):
    inner = write(root / "out" / "tool", {"a.py": "class InnerQuib: ..."})
    assert kinds(Profiler(inner, tmp_path / "cache").current(), "InnerQuib")


def test_a_plain_folder_needs_no_git(profile_of, monkeypatch):
    monkeypatch.setenv("PATH", "")
    profile = profile_of({"a.py": "class ZorbLedger: ..."})
    assert profile.complete
    assert kinds(profile, "ZorbLedger")


def test_a_repository_is_incomplete_for_as_long_as_git_cannot_name_its_people(profiler, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("PATH", "")
        profile = profiler.current()
    assert not profile.complete
    assert "Install git" in profile.warnings[0]
    assert profiler.current().complete


def test_a_repository_with_a_damaged_history_is_incomplete(root, profiler):
    head = git(root, "rev-parse", "HEAD")
    (root / ".git" / "objects" / head[:2] / head[2:]).unlink()
    assert not profiler.current().complete


def test_odd_files_do_no_harm(root, profiler):
    os.mkfifo(root / "pipe.py")
    (root / "loop.py").symlink_to("loop.py")
    (root / "app/books.py").unlink()
    write(root, {"line\nbreak.py": "class OddQuib: ...", "blob.py": bytes(range(256))})
    profile = profiler.current()
    assert profile.complete
    assert kinds(profile, "OddQuib")


def test_only_what_changed_is_read_again_even_after_a_restart(root, profiler, tmp_path, monkeypatch):
    first = profiler.current()
    assert profiler.current() is first
    scanned, scan = [], symbols.names_in
    monkeypatch.setattr(symbols, "names_in", lambda path, text: scanned.append(path) or scan(path, text))
    write(root, {"app/books.py": "class ZorbLedger: pass\n"})
    assert entries(Profiler(root, tmp_path / "cache").current()) == entries(first)
    assert scanned == ["app/books.py"]


def test_a_renamed_symbol_stays_private(root, profiler):
    profiler.current()
    write(root, {"app/books.py": "class QuibJournal: ...\n"})
    second = profiler.current()
    assert kinds(second, "ZorbLedger") == kinds(second, "QuibJournal") == {Kind.SYMBOL}


def test_another_edition_reads_every_file_again_and_keeps_the_old_names(root, profiler, tmp_path, monkeypatch):
    profiler.current()
    write(root, {"app/books.py": ""})
    monkeypatch.setattr(name_cache, "FORMAT", name_cache.FORMAT + 1)
    monkeypatch.setattr("hippo_node.project.profile.FILES_PER_REPORT", 1)
    reports = []
    assert kinds(Profiler(root, tmp_path / "cache").current(lambda *report: reports.append(report)), "ZorbLedger")
    assert reports[-1] == ("Reading the project's names", 3, 3)


def test_a_scan_that_is_cut_short_goes_on_where_it_stopped(profiler, monkeypatch):
    def leave(*_):
        raise UnavailableError("The caller has gone.")

    monkeypatch.setattr("hippo_node.project.profile.FILES_PER_REPORT", 1)
    with pytest.raises(UnavailableError):
        profiler.current(leave)
    left = set()
    assert kinds(profiler.current(lambda stage, done, total: left.add(total)), "ZorbLedger")
    assert left == {2}


def test_the_cache_holds_no_symbol_in_the_clear(profiler, tmp_path):
    assert kinds(profiler.current(), "ZorbLedger")
    assert not files_holding(tmp_path / "cache", "ZorbLedger")


@pytest.mark.parametrize("damage", [lambda data: data[:-40] + b"\0" * 8 + data[-32:], lambda data: data[:9]])
def test_a_damaged_cache_is_never_trusted(root, profiler, tmp_path, damage):
    first, file = profiler.current(), tmp_path / "cache" / "profile.bin"
    file.write_bytes(damage(file.read_bytes()))
    assert entries(Profiler(root, file.parent).current()) == entries(first)


def test_a_cache_that_cannot_be_written_costs_only_time(root):
    assert kinds(Profiler(root, root / "pyproject.toml" / "cache").current(), "ZorbLedger")


def test_a_missing_or_oversized_tree_is_incomplete(profiler, tmp_path, monkeypatch):
    assert not Profiler(tmp_path / "gone", tmp_path / "other").current().complete
    monkeypatch.setattr(tree, "MAX_FILES", 2)
    assert not profiler.current().complete


def test_an_unreadable_source_leaves_it_incomplete_until_it_can_be_read(profiler, monkeypatch):
    def read(root, path, limit, real=tree.read):
        if path == "app/books.py":
            raise PermissionError(13, "Permission denied")
        return real(root, path, limit)

    with monkeypatch.context() as patch:
        patch.setattr(tree, "read", read)
        profile = profiler.current()
    assert not profile.complete
    assert "app/books.py" in profile.warnings[0]
    assert kinds(profiler.current(), "ZorbLedger")
    assert profiler.current().complete


def test_the_stack_follows_the_manifests_without_a_scan(root, profiler, tmp_path, monkeypatch):
    assert "rust" not in profiler.stack()
    time.sleep(0.02)  # a folder's time stamp is coarse
    write(root, {"Cargo.toml": ""})
    assert "rust" in profiler.stack()
    write(root, {"Cargo.toml": '[dependencies]\ntokio = "1"'})
    assert "tokio" in profiler.stack()
    monkeypatch.setattr(tree, "list_files", None)
    assert "tokio" in profiler.stack()
    assert not (tmp_path / "cache").exists()


def test_profilers_that_share_a_cache_agree(root, profiler, tmp_path):
    profilers = [profiler, Profiler(root, tmp_path / "cache")] * 3
    with ThreadPoolExecutor(6) as pool:
        found = set(pool.map(lambda each: entries(each.current()), profilers))
    assert found == {entries(Profiler(root, tmp_path / "alone").current())}


def test_a_project_that_has_gone_is_incomplete_and_is_not_created_again(tmp_path):
    gone = tmp_path / "gone"
    assert not Profiler(gone, gone / ".git/hippo/store/profile/main").current().complete
    assert not gone.exists()
