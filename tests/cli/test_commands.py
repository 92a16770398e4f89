"""The command line: what scripts read from it, and what people are told."""

import json
import os
import shlex
import subprocess
import termios
import textwrap
from contextlib import redirect_stdout
from io import StringIO

import click
import pytest

from hippo_cli.main import COMMANDS, hippo
from hippo_cli.output import say, say_row
from tests.cli.agent_home import home
from tests.machines import HIPPO
from tests.projects import LESSON

__all__ = ["home"]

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
        ("search x", 2, "Did you mean 'recall'"),
        ("resolve 1", 2, "hippo resolve 3 --keep"),
        ("snapshot save", 2, "hippo snapshot save --task"),
        ("list --limit few", 2, "'few' is not a valid number"),
        ("list --limit -1", 2, "negative"),
        ("decide list active", 2, "quote it"),
        ("decide close", 2, "one decision's number"),
        ("peer join hippo-card-eJzj", 1, "hippo peer invite CARD"),
        ("peer invite hippo-invite-eJzj", 1, "hippo peer join INVITE"),
        ("peer join ''", 1, "no invite"),
    ],
)
def test_bad_input_gets_one_message_that_names_it(project, line, code, says):
    done = project.hippo(*shlex.split(line), code=code)
    assert says in done.stderr
    assert done.stdout == ""
    assert code == 2 or done.stderr.count("\n") == 1


def test_help_takes_a_commands_name(project):
    assert project.hippo("help", "peer", "join").stdout.startswith("Usage: hippo peer join")


def test_no_summary_in_the_help_is_cut_short(project):
    assert "...\n" not in project.hippo("help").stdout.partition("Options:")[2]


def test_an_id_may_be_pasted_with_what_was_printed_around_it(project):
    id = project.remember(LESSON)
    project.load({"id": "note.", "content": "The dev server uses port 8080"})
    for pasted in (f"[{id}]", f"{id}.", f"“{id[:8]}”"):
        assert project.json("inspect", pasted)["id"] == id
    assert project.json("outcome", "--good", f"[{id}]")["ids"] == [id]
    assert project.json("inspect", "note.")["id"] == "note."


def test_cards_and_invites_survive_quotes_and_wrapping(project, machine):
    laptop = machine("other")
    card = laptop.json("peer", "card")["card"]
    invite = project.hippo("peer", "invite", "--", *textwrap.wrap(f"“{card}”", 60)).stdout
    assert "Joined" in laptop.run("peer", "join", "-", stdin=f"```\n{textwrap.fill(invite, 60)}\n```").stdout
    assert "own card" in project.hippo("peer", "invite", project.json("peer", "card")["card"]).stderr


def test_cards_are_found_in_a_message_but_a_stray_word_admits_nobody(project, machine):
    laptop = machine("other", HIPPO_IN_PROCESS="1")
    card, own = laptop.json("peer", "card")["card"], project.json("peer", "card")["card"]
    for words in ([card, "acme"], ["acme", card], [card[:-3]]):
        project.hippo("peer", "invite", *words, code=1)
    assert len(project.json("peer", "invite", f"Ben: {card}\nKim: {own}")["names"]) == 2
    for typed in (f"\ufeff{card}", f"*{card}*", f"{card[:40]}\u200b{card[40:]}", f"H{card[1:]}\nThe card of Ben."):
        invite = project.json("peer", "invite", typed)["invite"]
    assert "Joined" in laptop.run("peer", "join", "-", stdin=f"Here it is:\r\n{invite}\r\nSee you").stdout


def test_your_own_notes_can_be_recalled_and_changed_from_any_folder(project, tmp_path):
    project.remember("This project's Makefile is generated")
    note = project.json("remember", "A Makefile needs tabs", "--global")["id"]
    for folder in (project.folder, tmp_path):
        project.folder = folder
        assert [hit["id"] for hit in project.json("recall", "Makefile", "--global")["results"]] == [note]
    assert project.json("pin", note)["pinned"] and project.json("inspect", note)["pinned"]
    assert project.json("forget", note)["forgotten"] == [note]


def test_conflicts_among_your_own_notes_can_be_listed_from_any_folder(project, tmp_path):
    project.folder = tmp_path
    assert project.json("conflicts", "--global") == {"conflicts": []}


def test_settings_show_as_they_apply_here_or_on_the_machine(project):
    project.hippo("config", "set", "decay", "clock")
    project.hippo("config", "set", "embedding_query_prefix", 'say "query"', "--global")
    assert 'decay = "clock"  (default: "use")' in project.hippo("config", "list").stdout
    assert project.hippo("config", "get", "decay", "--global").stdout == "use\n"
    assert project.hippo("config", "get", "embedding_query_prefix").stdout == 'say "query"\n'


def test_an_export_that_comes_in_several_parts_is_one_document(project, monkeypatch):
    assert project.json("export") == []
    project.load(*({"content": f"Port {port} is taken"} for port in range(3)))
    monkeypatch.setattr("hippo_proto.wire.PART_BYTES", 1)
    assert len(project.json("export")) == 3


def test_a_backup_makes_its_folder(project, tmp_path):
    project.remember(LESSON)
    assert project.json("backup", tmp_path / "backups/shop.db")["memories"] == 1


@pytest.mark.parametrize(("answer", "store_in"), [("y", "app"), ("n", "docs"), (None, "docs")])
def test_init_in_a_subfolder_offers_the_whole_repository(home, project, monkeypatch, answer, store_in):
    project.folder /= "docs"
    project.folder.mkdir()
    monkeypatch.setattr("hippo_cli.commands.init.is_interactive", lambda: answer is not None)
    monkeypatch.setattr("sys.stdin", StringIO(answer))
    done = project.hippo("init", "--no-hooks", "--no-schedule", "--no-learn")
    assert "inside the repository" in done.stderr
    assert f"store of {store_in} in" in done.stdout


def test_leaving_a_circle_asks_first_on_a_terminal(project, monkeypatch):
    project.hippo("circle", "create", "acme")
    monkeypatch.setattr("hippo_cli.commands.peering.circle.is_interactive", lambda: True)
    monkeypatch.setattr("sys.stdin", StringIO("n\ny\n"))
    project.hippo("circle", "leave", "acme", code=1)
    assert "acme" in project.hippo("circle", "list").stdout
    project.hippo("circle", "leave", "acme")
    assert "acme" not in project.hippo("circle", "list").stdout


def test_a_folder_without_a_store_is_told_to_init(machine):
    laptop = machine()
    laptop.folder = laptop.home / "app"
    laptop.folder.mkdir()
    assert "hippo init" in laptop.run("recall", "anything", code=1).stderr
    assert not (laptop.home / ".hippo").exists()


def test_forgetting_by_filter_only_previews_until_confirmed(project):
    id = project.remember("The first note", tags=["hr"])
    assert "--yes" in project.hippo("forget", "--tag", "hr").stderr
    assert project.json("forget", "--tag", "hr", "--yes")["forgotten"] == [id]


def test_stored_escapes_reach_neither_a_terminal_nor_raw_json(project):
    text = "Clear \x1b[2J the \x9b screen \u202e now"
    id = project.remember(text, tags=["\x1b]0;title\x07"])
    for line in (f"inspect {id}", "list", "recall screen", "export", "export --format markdown"):
        assert not set("\x1b\x9b\u202e\x07") & set(project.hippo(*line.split()).stdout), line
    assert json.loads(project.hippo("export").stdout)[0]["content"] == text


def test_style_and_cutting_to_width_are_for_a_terminal_and_style_obeys_no_color(monkeypatch):
    def shown():
        reading, writing = os.openpty()
        termios.tcsetwinsize(writing, (24, 50))
        with os.fdopen(reading, "rb", 0) as screen, os.fdopen(writing, "w") as terminal, redirect_stdout(terminal):
            say("Heading", bold=True)
            say_row("mem_1", "word " * 40)
            return screen.readline().decode(), screen.readline().decode().rstrip()

    monkeypatch.delenv("NO_COLOR", raising=False)
    heading, row = shown()
    assert heading.startswith("\x1b[1m") and len(row) == 50
    with redirect_stdout(StringIO()) as pipe:
        say("Heading", bold=True)
    monkeypatch.setenv("NO_COLOR", "1")
    assert shown()[0].rstrip() == pipe.getvalue().rstrip() == "Heading"


def test_bash_completes_commands_and_flags(machine):
    laptop = machine()
    script = laptop.run("completion", "bash").stdout
    for line, expected in (
        ("hippo reca", "recall"),
        ("hippo config set mir", "mirror"),
        ("hippo recall flaky --no-r", "--no-reinforce"),
    ):
        typed = f"COMP_WORDS=({line}); COMP_CWORD={line.count(' ')}; _hippo_completion {HIPPO}; echo ${{COMPREPLY[@]}}"
        done = subprocess.run(
            ["bash", "-c", script + typed], env=laptop.env, capture_output=True, text=True, check=True
        )
        assert done.stdout.split() == [expected]


def test_help_fits_a_screen_and_leads_to_every_command(project):
    short, whole = project.hippo("--help").stdout, project.hippo("help", "--all").stdout
    assert len(short.splitlines()) <= 22 and "help --all" in short and "supersede" not in short
    assert all(f"\n  {name} " in whole for names in COMMANDS.values() for name in names)
