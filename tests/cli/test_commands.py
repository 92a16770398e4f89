"""The command line: what scripts read from it, and what people are told."""

import json
import shlex
import subprocess

import click
import pytest

from hippo_cli.main import hippo
from tests.machines import HIPPO
from tests.projects import LESSON

MEMORY_KEYS = (
    "id content tags layer confidence pinned strength half_life_days retrieval_count created last_retrieved state "
    "kind source scope owner artifact_ref parents"
)


def commands(group=hippo, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        yield (*path, name), command
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def test_every_command_has_help_with_an_example():
    bare = [path for path, command in commands() if not (command.help and "hippo " in (command.epilog or ""))]
    assert bare == []


def test_the_contracts_keys_are_in_the_json(project):
    memory = project.json("remember", LESSON, "--error", "--tag", "http")
    expected = {
        f"inspect {memory['id']}": MEMORY_KEYS,
        "list": "memories",
        "recall timeout": "query budget total results",
        "context timeout": "query activeSnapshot sessionHandoff recentSessionEvents memories tokens",
        "sleep": "archived merged duplicates conflicts shared sync",
        "learn --git": "lessons migrations invalidated",
        "share --auto --dry-run": "candidates",
        "review": "outgoing incoming",
        "explain timeout": "query mode candidates returned results",
    }
    assert set(MEMORY_KEYS.split()) <= set(memory)
    for line, keys in expected.items():
        assert set(keys.split()) <= set(project.json(*line.split())), line
    (hit,) = project.json("recall", "timeout")["results"]
    keys = "id content score strength tokens tags layer confidence origin author confirmations"
    assert set(keys.split()) <= set(hit)


@pytest.mark.parametrize("as_json", [False, True])
def test_a_days_commands_all_report(project, as_json):
    lesson, port = project.remember(LESSON), project.remember("The dev server uses port 8080")
    project.remember("The dev server uses port 9090")
    day = {
        "sleep --no-learn": "New conflicts",
        "status": "3 active",
        "conflicts": "port 9090",
        f"resolve 1 --keep {port}": port,
        f"trace {lesson}": "half-life",
        f"inspect {lesson}": "personal",
        f"outcome --good --id {lesson}": "1 memory",
        f"pin {port}": "Pinned",
        "invalidate requests --dry-run": "Would mark 1",
        "shared": "to personal",
        f"unshare {lesson}": "Retracted",
        "wm push --content 'look at worker.py'": "Pushed",
        "wm read": "worker.py",
        "snapshot save --task Port --summary Half --next-step Test": "Saved",
        "handoff create --summary Ported --artifact auth.py": "Created",
        "session log --id s1 --content 'Tests pass'": "Logged",
        "session resume": "auth.py",
        "current show": "Tests pass",
        "decide Use PostgreSQL --context 'Row locks'": "decision 1",
        "decide get 1": "Row locks",
        "config list": "decay",
        f"forget {lesson}": "may still be in",
        "audit list": "forget",
    }
    for line, says in day.items():
        if as_json:
            assert project.json(*shlex.split(line)), line
        else:
            assert says in project.hippo(*shlex.split(line)).stdout, line


@pytest.mark.parametrize(
    ("line", "code", "says"),
    [
        ("inspect mem_nothing", 1, "mem_nothing"),
        ("remember ''", 1, "empty"),
        ("recall x --as-of yesterday", 1, "'yesterday'"),
        ("config set decay sometimes", 1, '"use" or "clock"'),
        ("config get miror", 1, "Did you mean 'mirror'"),
        ("resolve 7 --both", 1, "conflict 7"),
        ("import --jsonl nowhere.jsonl", 1, "nowhere.jsonl"),
        ("remember x --universal --local", 2, "not both"),
        ("recal x", 2, "Did you mean 'recall'"),
    ],
)
def test_bad_input_gets_one_message_that_names_it(project, line, code, says):
    done = project.hippo(*shlex.split(line), code=code)
    assert says in done.stderr
    assert done.stdout == ""
    assert code == 2 or done.stderr.count("\n") == 1


def test_a_folder_without_a_store_is_told_to_init(machine):
    laptop = machine()
    assert "hippo init" in laptop.run("recall", "anything", code=1).stderr
    assert not (laptop.home / ".hippo").exists()


def test_forgetting_by_filter_only_previews_until_confirmed(project, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: False)
    id = project.remember("The first note", tags=["hr"])
    assert "--yes" in project.hippo("forget", "--tag", "hr").stderr
    assert project.json("forget", "--tag", "hr", "--yes")["forgotten"] == [id]


def test_stored_escapes_reach_neither_a_terminal_nor_raw_json(project):
    text = "Clear \x1b[2J the \x9b screen \u202e now"
    id = project.remember(text, tags=["\x1b]0;title\x07"])
    for line in (f"inspect {id}", "list", "recall screen", "export", "export --format markdown"):
        assert not set("\x1b\x9b\u202e\x07") & set(project.hippo(*line.split()).stdout), line
    assert json.loads(project.hippo("export").stdout)[0]["content"] == text


def test_bash_completes_commands_and_flags(machine):
    laptop = machine()
    script = laptop.run("completion", "bash").stdout
    for line, expected in (
        ("hippo reca", "recall"),
        ("hippo peer inv", "invite"),
        ("hippo sleep --no-l", "--no-learn"),
    ):
        typed = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _hippo_completion {HIPPO}; echo ${{COMPREPLY[@]}}"
        done = subprocess.run(
            ["bash", "-c", script + typed], env=laptop.env, capture_output=True, text=True, check=True
        )
        assert done.stdout.split() == [expected]
