import base64
import io
import random
import re

import pytest

from hippo_hosts import claude_code
from hippo_node.importers import blocks, documents, markdown

NOTES = """# Règles

<!-- not for the agent -->
## Never

- Déployer le vendredi
  - even a “small” fix
- Skip the linter,
  whatever the hurry

### Before a release:

```sh
# no heading
make check
```

Ports
-----

| Service | Port |
|---|---|
| api | 8080 |

- [Contents](#contents)
"""
PIECES = [
    "Règles > Never: Déployer le vendredi\n- even a “small” fix",
    "Règles > Never: Skip the linter,\nwhatever the hurry",
    "Règles > Never > Before a release:\n```sh\n# no heading\nmake check\n```",
    "Règles > Ports: Service: api; Port: 8080",
]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def contents(project):
    return [memory.content for memory in project.Export().memories]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_markdown_is_split_under_its_headings_however_it_was_saved(project, encoding):
    (project.folder / "NOTES.MD").write_text(NOTES, encoding=encoding, newline="\r\n")
    assert project.json("import", "NOTES.MD")["skipped_because"] == {"links to other files": 1}
    assert contents(project) == PIECES


def test_a_long_file_splits_as_if_it_were_parsed_whole(monkeypatch):
    text = NOTES * 5
    whole = list(markdown.split([text]))
    monkeypatch.setattr(blocks, "WINDOW_CHARACTERS", 100)
    for size in range(1, 300, 17):
        assert list(markdown.split(text[at : at + size] for at in range(0, len(text), size))) == whole


@pytest.mark.parametrize(
    ("opening", "line", "closing", "piece"),
    [
        ("", "fact {}", "", "fact {}"),
        ("| Name |\n|---|\n", "| row {} |", "", "Name: row {}"),
        ("```sh\n", "# step {}", "```\n", "# step {}"),
    ],
)
def test_a_block_longer_than_a_window_loses_nothing(monkeypatch, opening, line, closing, piece):
    text = opening + "".join(f"{line.format(number)}\n" for number in range(50)) + f"{closing}\n# Next\n\nThe end\n"
    for size in range(30, 60):
        monkeypatch.setattr(blocks, "WINDOW_CHARACTERS", size)
        *pieces, last = map(str, markdown.split(text.splitlines(keepends=True), plain=True))
        kept = [line for text in pieces for line in text.splitlines() if line and not line.startswith("```")]
        assert (kept, last) == ([piece.format(number) for number in range(50)], "Next: The end")


def test_a_long_paragraph_is_cut_between_sentences_and_loses_nothing():
    text = " ".join(f"Sentence number {number} is here." for number in range(500))
    pieces = [piece.text for piece in markdown.split([text])]
    assert " ".join(pieces) == text
    assert all(len(piece) <= markdown.PIECE_CHARACTERS and piece.endswith(".") for piece in pieces)


@pytest.mark.parametrize(
    "text",
    [
        "use pnpm\nrun the tests\n",
        "- use pnpm\nrun the tests",
        "1. use pnpm\n\n2) run the tests\n",
        "-\xa0use\xa0pnpm  \n\x1b[32m- run the tests\x1b[0m\n\x1a",
        "• use pnpm\r• run the tests\r",
        "```\n[2025-03-01] - use pnpm\n[unknown] - run the tests\n```\n",
    ],
)
def test_a_plain_list_gives_one_memory_an_item(project, text):
    write(project.folder, {"list.txt": text})
    project.hippo("import", "--file", "list.txt")
    assert contents(project) == ["use pnpm", "run the tests"]


def test_a_list_that_only_begins_like_json_is_a_list(project):
    write(project.folder, {"todo.txt": "[ ] use pnpm\n[ ] run the tests\n"})
    assert project.json("import", "todo.txt")["imported"] == 2


def test_piped_json_is_not_taken_for_a_list(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b'{"content": "Use pnpm"}\n')))
    assert "looks like JSON" in project.hippo("import", "--jsonl", "-", code=1).stderr


def test_another_code_page_is_read_when_it_is_named(project, monkeypatch):
    (project.folder / "list.txt").write_text("Всегда тесты", "cp1251")
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Только pnpm".encode("cp1251"))))
    for path in ("list.txt", "-"):
        project.hippo("import", path, "--encoding", "cp1251")
    assert contents(project) == ["Всегда тесты", "Только pnpm"]


def test_wrapped_prose_stays_one_memory():
    text = "The staging database is rebuilt every night from a scrubbed copy of\nproduction, so keep nothing in it.\n"
    assert [piece.text for piece in markdown.split([text], plain=True)] == [" ".join(text.split())]


def test_a_pasted_list_keeps_its_dates(project, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"[2025-03-01] - Prefers tabs\n")))
    project.hippo("import", "-")
    (memory,) = project.Export().memories
    assert (memory.content, str(memory.created.ToDatetime().date())) == ("Prefers tabs", "2025-03-01")
    assert memory.strength > 0.99


@pytest.mark.parametrize("passage", [20, 90, 10_000])
def test_a_private_span_or_a_key_across_blocks_and_passages_is_left_out(project, monkeypatch, passage):
    monkeypatch.setattr(documents, "PASSAGE_CHARACTERS", 80 + passage)
    body = "\n".join(base64.b64encode(random.Random(seed).randbytes(48)).decode() for seed in range(9))
    key = f"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\n\n{body}\n-----END RSA PRIVATE KEY-----"
    hidden = "- Salary bands\n\n" * 40
    write(
        project.folder,
        {"notes.md": f"- Public fact\n\n<private>\n\n{hidden}</private>\n\n# Key\n\n{key}\n\n#\n\n- Another\n"},
    )
    assert "left out" in project.hippo("import", "notes.md").stderr
    assert [text for text in contents(project) if not re.match("Key: (-----|.REDACTED)", text)] == [
        "Public fact",
        "Another",
    ]
    assert not any(line in text for line in body.split() for text in contents(project))


def test_a_private_span_that_never_closes_is_refused_past_a_limit(project, monkeypatch):
    monkeypatch.setattr(documents, "PASSAGE_CHARACTERS", 50)
    monkeypatch.setattr(documents, "MAX_PRIVATE_CHARACTERS", 500)
    write(project.folder, {"notes.md": "<private>\n" + "- Salary bands\n" * 100})
    assert "<private> span is over the limit" in project.hippo("import", "notes.md", code=1).stderr


def test_a_folder_gives_its_notes_and_counts_the_broken_one(project, tmp_path):
    outside = write(tmp_path, {"diary.md": "Not this"}) / "diary.md"
    files = {"a/b.md": "Kept", "c.md": "%PDF-1.7", "node_modules/d.md": "No", "requirements.txt": "no", "e.py": "no"}
    folder = write(tmp_path / "docs", files)
    (folder / "link.md").symlink_to(outside)
    report = project.json("import", folder)
    assert contents(project) == ["Kept"]
    assert report["failed"] == 1
    assert "PDF" in report["errors"][0]


def test_cursor_rules_say_where_they_apply(project):
    rule = "---\ndescription: Style: strict\nglobs: *.ts,*.tsx\nalwaysApply: false\n---\n- Use named exports\n"
    write(project.folder, {".cursor/rules/ts.mdc": rule, ".cursorrules": "Be brief\nUse pnpm", "README.md": "No"})
    write(project.folder, {".cursor/rules/all.mdc": "---\nglobs: **/*\n---\n- No emojis\n"})
    project.hippo("import", "--cursor", ".")
    assert set(contents(project)) == {
        "For *.ts,*.tsx > Style: strict: Use named exports",
        "No emojis",
        "Be brief",
        "Use pnpm",
    }


@pytest.mark.parametrize(
    ("name", "front", "paths"),
    [
        (".cursor/rules/a.mdc", "globs: *.ts, ./src/**/*.{js,jsx}", ["*.ts", "./src/**/*.{js,jsx}"]),
        (".cursor/rules/a.mdc", "globs: *.ts, !*.test.ts, ../x,", ["*.ts", "!*.test.ts"]),
        ("api/.cursor/rules/a.mdc", "globs: a/*.ts a/*.tsx !*.d.ts", ["api/a/*.ts", "api/a/*.tsx", "!api/**/*.d.ts"]),
        (".cursor/rules/a.mdc", "globs: [*.ts, '*.js']", ["*.ts", "*.js"]),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: True", []),
        (".cursor/rules/a.mdc", "globs: **/*, *.ts", []),
        (".cursor/rules/a.mdc", "globs: " + "{a,b}" * 40, []),
        ("api/.cursor/rules/a.mdc", "globs: *.py,tests/**", ["api/**/*.py", "api/tests/**"]),
        (".claude/rules/a.md", 'paths:\n  - "db/**"  # schema\n  - *.sql', ["db/**", "*.sql"]),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.go'", ["**/*.go"]),
    ],
)
def test_a_rules_globs_become_its_paths(project, name, front, paths):
    write(project.folder, {name: f"---\n{front}\n---\n- Use named exports\n"})
    project.hippo("import", name)
    assert [list(memory.paths) for memory in project.Export().memories] == [paths]


def test_a_rule_that_was_imported_without_its_paths_gains_them(project):
    project.load({"content": "For *.ts: Use named exports", "source": "import:cursor"})
    write(project.folder, {"a.mdc": "---\nglobs: *.ts\n---\n- Use named exports\n"})
    project.hippo("import", "a.mdc")
    assert [list(memory.paths) for memory in project.Export().memories] == [["*.ts"]]


def test_front_matter_is_yaml_and_what_is_not_stays_text(project):
    folded = "---\ndescription: >\n  When you write\n  SQL: any dialect\n---\n- Name every column\n"
    write(project.folder, {"a.mdc": folded, "b.md": "---\nNote: use pnpm\nand never npm\n\n---\n"})
    project.hippo("import", "a.mdc")
    assert "no front matter" in project.hippo("import", "b.md").stderr
    assert contents(project) == ["When you write SQL: any dialect: Name every column", "Note: use pnpm\nand never npm"]


@pytest.mark.parametrize(
    ("name", "text", "kept"),
    [
        ("a.md", "Use pnpm.\n\n# Layout\n\nFollow these rules:\n", ["Use pnpm."]),
        (
            "a.md",
            "Code Style and Structure\n\n## Names\n\n- Be brief\n",
            ["Code Style and Structure > Names: Be brief"],
        ),
        ("a.md", "**Never push to main**\n", ["**Never push to main**"]),
        ("a.txt", "Use\0pnpm", ["Use pnpm"]),
        ("a.txt", "[Never]\nDeploy on a Friday.\n", ["Never: Deploy on a Friday."]),
        (
            "a.txt",
            "=== Code Style ===\nUse pnpm.\n\n=== File Names ===\nUse dashes.\n",
            ["Code Style: Use pnpm.", "File Names: Use dashes."],
        ),
        (
            "a.txt",
            "Code Style\nUse pnpm.\nBe brief.\nFile Names\nUse dashes.\n",
            ["Code Style: Use pnpm.", "Code Style: Be brief.", "File Names: Use dashes."],
        ),
    ],
)
def test_a_title_is_no_memory_of_its_own(project, name, text, kept):
    write(project.folder, {name: text})
    project.hippo("import", name)
    assert contents(project) == kept


def test_leftover_copies_in_a_folder_are_no_notes(project, tmp_path):
    copies = [
        *(".#deploy.md", "~$deploy.md", "._deploy.md", "deploy.bak.md", "deploy_BACKUP_4411.md"),
        *("deploy copy 2.md", "deploy - Copy.md", "Copy of deploy.md", "deploy (1).md", "deploy-DESKTOP-4F2K9.md"),
        *("deploy (Ana's conflicted copy 2026-01-05).md", "deploy.sync-conflict-20260105-101500-ABCDEFG.md"),
        *("deploy 2.md", "deploy-Bens-MacBook-Pro.md", "deploy [conflicted].md", "deploy (1) (1).md", "deploy_old.md"),
        *("deploy (Konflikt Kopie).md", "deploy~20260101-101010.md", "deploy.md.bak.md", "logseq/bak/deploy/2026.md"),
    ]
    notes = {"deploy.md": "Deploy with make ship", "deploy 3.md": "Roll back first", "hard copy.md": "Print twice"}
    notes |= {"deploy-staging.md": "Deploy with make ship staging", "deploy (2).md": "Tell the team first"}
    folder = write(tmp_path / "notes", notes | dict.fromkeys(copies, "Deploy with make push"))
    done = project.hippo("import", str(folder))
    assert set(contents(project)) == set(notes.values())
    assert all(name in done.stderr for name in copies)
    assert project.Import(path=bytes(folder / "deploy (1).md")).imported == 1


def test_a_file_named_as_a_copy_is_one_however_outdated(project, tmp_path):
    copies = ["ci.bak.md", "ci copy 2.md", "Copy of ci.md", "ci~.md", "ci-DESKTOP-4F2K9QX.md", "ci [conflicted].md"]
    notes = {"ci.md": "Builds run on each push", "ad.md": "Ads go out monthly", "ad copy.md": "Keep the copy short"}
    folder = write(tmp_path / "notes", notes | dict.fromkeys([*copies, "$RECYCLE.BIN/a.md"], "Ask Jenkins nightly"))
    project.hippo("import", str(folder))
    assert set(contents(project)) == set(notes.values())


@pytest.mark.parametrize(
    ("fields", "paths"),
    [("globs: null", []), ("globs: ~", []), ("globs: *.c; *.h", ["*.c", "*.h"]), ("globs: *.c\nalwaysApply: yes", [])],
)
def test_globs_are_read_as_their_writer_meant_them(project, fields, paths):
    write(project.folder, {"a.mdc": f"---\n{fields}\n---\n- Free what you allocate\n"})
    project.hippo("import", "a.mdc")
    assert [memory.paths for memory in project.List().memories] == [paths]


def test_stray_nuls_do_not_make_a_small_file_binary(project):
    write(project.folder, {"a.md": "- Restart\0it after the\0\0deploy\n"})
    project.hippo("import", "a.md")
    assert contents(project) == ["Restart it after the deploy"]


@pytest.mark.parametrize(("name", "start"), [("a.json", ""), ("export", ""), ("a.jsonl", '{"content": ')])
def test_json_that_is_nested_too_deeply_is_called_so(project, name, start):
    write(project.folder, {name: start + "[" * 100_000 + "]" * 100_000})
    assert "nested too deeply" in project.hippo("import", name, code=1).stderr


def test_claude_md_brings_its_imports_from_the_project_only(project):
    write(project.folder.parent, {"secret.md": "Outside"})
    main = "# CLAUDE.md\n\n- Use ruff\n\n@docs/a.md\n@../secret.md\n\n<!-- x -->"
    write(project.folder, {"CLAUDE.md": main, "docs/a.md": "Inside.\n\n@../CLAUDE.md\n\n`@b.md`", "docs/b.md": "No"})
    assert "outside" in project.hippo("import", "--claude", "CLAUDE.md").stderr
    assert contents(project) == ["Use ruff", "Inside.", "`@b.md`"]


def test_claude_codes_memory_folder_is_found_and_each_note_stays_whole(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert claude_code.HOST.memory_folder(project.folder) is None
    slug = "".join(char if char.isalnum() else "-" for char in str(project.folder))
    body = "Never mock the database.\n\n**Why:** a migration broke unseen."
    files = {
        "MEMORY.md": "- [Testing](testing.md) - no mocks\n- Deploys need a ticket\n",
        "testing.md": f"---\nname: Testing\ntype: feedback\nmodified: 2026-05-01T09:00:00Z\n---\n\n{body}\n",
    }
    folder = write(tmp_path / "claude" / "projects" / slug / "memory", files)
    assert claude_code.HOST.memory_folder(project.folder) == folder
    project.hippo("import", "--claude", folder)
    assert contents(project) == ["Deploys need a ticket", body]
    assert project.Export().memories[1].tags == ["imported", "claude", "feedback"]


@pytest.mark.parametrize(
    ("flag", "name", "data", "says"),
    [
        ("--markdown", "a.md", b"%PDF-1.7", "a PDF document"),
        ("--chatgpt", "chat.html", b"<html><body>", "a web page"),
        ("--markdown", "a.json", b'[{"mapping": {}}]', "a ChatGPT export"),
        ("--slack", "a.md", b"# Notes", "Markdown or text"),
        ("--file", "a.bin", b"ab\x01\x02\x00\x00\x03cd", "binary data"),
        ("--slack", "2026-01-01.json", b'[{"type": "message", "ts": "1"}]', "one day of a Slack export"),
    ],
)
def test_a_file_of_the_wrong_kind_is_named(project, flag, name, data, says):
    (project.folder / name).write_bytes(data)
    assert f"looks like {says}" in project.hippo("import", flag, name, code=1).stderr
