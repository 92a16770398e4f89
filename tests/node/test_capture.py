"""Keeping what was found: rules that replace, repeat and stay dropped, and the commands."""

import json
import re
import shutil
from datetime import timedelta

import pytest

from hippo_client import Client
from hippo_node.learning import transcripts
from hippo_node.learning.prompts.capture import capture, capture_transcript
from hippo_node.learning.transcripts import user_turns
from hippo_proto.errors import InvalidInputError

PNPM, NPM = "use pnpm, not npm", "use npm, not pnpm"


def say(project, text, **fields):
    return project.Capture(text=text, **fields).finds


def rules(project):
    return [rule.content for rule in project.ListRules().rules]


def write(path, *entries):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join((e if isinstance(e, bytes) else json.dumps(e).encode()) + b"\n" for e in entries))
    return bytes(path)


def turn(content, **fields):
    return {"type": "user", "message": {"role": "user", "content": content}} | fields


def read_back(project, *texts, timed=True):
    """Captures a transcript of these turns, typed a second apart and an hour ago."""
    start = project.now - timedelta(hours=1)
    times = [str(start + timedelta(seconds=place)) if timed else None for place in range(len(texts))]
    path = write(
        project.folder.with_name("t.jsonl"), *(turn(t, timestamp=at) for t, at in zip(texts, times, strict=True))
    )
    return [find.content for find in capture_transcript(project.node.stores, project.caller(), path) if find.is_new]


def test_a_correction_is_pinned_and_a_contrary_one_replaces_it(project):
    (first,) = say(project, "No, use pnpm")
    assert project.get(first.id).pinned
    (second,) = say(project, "use npm")
    assert second.replaces == [first.id]
    assert project.get(first.id).superseded_by == second.id
    assert rules(project) == ["use npm"]
    say(project, "use pnpm")
    assert rules(project) == ["use pnpm"]


def test_a_repeat_adds_nothing(project):
    (first,) = say(project, PNPM)
    (again,) = say(project, "Always use pnpm!")
    assert (again.id, again.is_new) == (first.id, False)
    assert project.active() == {first.id}


def test_a_prompt_with_no_rule_does_not_touch_the_store(project, monkeypatch):
    monkeypatch.delattr(project.node.store, "db")
    assert capture(project.node.stores, project.caller(), "add a login page") == []
    monkeypatch.undo()


def test_a_dry_run_foretells_and_changes_nothing(project):
    (old,) = say(project, PNPM)
    (new,) = say(project, NPM, dry_run=True)
    assert (new.id, new.replaces, new.is_new) == ("", [old.id], True)
    assert rules(project) == [PNPM]
    assert project.recalled("pnpm") == [old.id]


def test_only_the_user_gives_rules(project):
    assert not say(project, "Never force push.", role="tool")
    (note,) = say(project, "Never force push.", role="assistant")
    assert note.kind == "preference"
    assert rules(project) == []
    with pytest.raises(InvalidInputError, match="role"):
        say(project, PNPM, role="boss")


def test_a_secret_stays_out_of_a_rule(project):
    token = "ghp_" + "Zq3xK9mB7vR2tY6wL1nP4sD8fG5hJ0cA2eU7"
    (find,) = say(project, f"From now on always push with the token {token}")
    assert token not in find.content + project.get(find.id).content


def test_a_user_wide_rule_is_not_copied_and_not_replaced_from_a_project(project):
    say(project, PNPM, user_wide=True)
    assert not say(project, PNPM)[0].is_new
    assert not say(project, NPM)[0].replaces
    assert {rule.origin: rule.content for rule in project.ListRules().rules} == {"project": NPM, "user-global": PNPM}


@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("command", [("rules", "drop"), ("forget",), ("unpin",)])
def test_a_removed_rule_does_not_come_back_from_a_transcript_but_can_be_said_again(project, command, timed):
    turns = PNPM, PNPM.capitalize(), "Always use pnpm!"
    (id,) = {say(project, text)[0].id for text in turns}
    project.hippo(*command, id)
    assert read_back(project, *turns, timed=timed) == []
    assert rules(project) == []
    say(project, PNPM)
    assert rules(project) == [PNPM]


def test_a_transcript_ends_on_its_last_word_however_often_it_is_read(project):
    assert read_back(project, PNPM, NPM, PNPM) == [PNPM, NPM, PNPM]
    project.day -= 1 / 48
    assert read_back(project, PNPM, NPM, PNPM) == []
    assert rules(project) == [PNPM]


def test_an_old_transcript_does_not_overturn_a_newer_rule(project):
    say(project, NPM)
    assert read_back(project, PNPM) == []
    assert rules(project) == [NPM]


def test_only_what_a_person_typed_is_read_from_each_hosts_transcript(tmp_path):
    def blocks(*texts):
        return [{"type": "text", "text": text} for text in texts]

    def codex(item, text):
        return {
            "type": "event_msg",
            "payload": {"type": "item_completed", "item": {"type": item, "content": blocks(text)}},
        }

    path = write(
        tmp_path / "t.jsonl",
        turn(blocks("<system-reminder>no</system-reminder>", "claude")),
        turn("no", isMeta=True),
        turn("no", isSidechain=True),
        turn("no", isCompactSummary=True),
        turn("no", origin={"kind": "task-notification"}),
        turn([{"type": "tool_result", "content": "no"}, *blocks("no")]),
        turn("<bash-stdout>no</bash-stdout>"),
        turn("[Request interrupted by user]"),
        {"type": "assistant", "message": {"role": "assistant", "content": blocks("user")}},
        {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "queued"}},
        codex("UserMessage", "codex"),
        codex("AgentMessage", "user"),
        {"type": "response_item", "payload": {"type": "message", "role": "user", "content": blocks("no")}},
        {"type": "message", "message": {"role": "user", "content": blocks("pi")}},
        {"type": "message", "message": {"role": "toolResult", "content": blocks("user")}},
        {"type": "user", "content": [{"text": "<hook_context>no</hook_context>\n\ngemini"}]},
        {"role": "user", "message": {"content": blocks("<user_query>\ncursor\n</user_query>")}},
    )
    assert list(user_turns(path)) == ["claude", "queued", "codex", "pi", "gemini", "cursor"]


def test_broken_and_huge_lines_are_passed_over(tmp_path, monkeypatch):
    monkeypatch.setattr(transcripts, "MAX_LINE_CHARACTERS", 10_000)
    broken = [b'{"type": "user", "mess', b'\xff"user', b'["user"]', b"[" * 9000 + b'"user"', turn(7), turn([None])]
    huge = b" " * 10_000 + json.dumps(turn("the tail of a huge line")).encode()
    path = write(tmp_path / "t.jsonl", turn("first", timestamp="never"), *broken, huge, turn("last \ud800"))
    assert list(user_turns(path)) == ["first", "last ?"]
    with pytest.raises(InvalidInputError, match="not a file"):
        list(user_turns(bytes(tmp_path)))


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r"), ("utf-16", "\r\n")])
def test_a_transcript_that_was_saved_again_reads_the_same(tmp_path, encoding, newline):
    lines = [json.dumps(turn(text), ensure_ascii=False) for text in ("le café", "\x1b[32mis\xa0ready\x1b[0m")]
    (tmp_path / "t.jsonl").write_text("\n".join(lines), encoding, newline=newline)
    assert list(user_turns(bytes(tmp_path / "t.jsonl"))) == ["le café", "is ready"]


def test_a_file_that_is_no_transcript_says_so(project, tmp_path):
    (tmp_path / "t.json").write_text(json.dumps([turn(PNPM)], indent=1))
    assert not project.CaptureTranscript(path=bytes(tmp_path / "t.json")).finds
    broken, empty = project.notices
    assert "line 3" in broken
    assert "no turn of yours" in empty
    write(tmp_path / "t.jsonl", turn("We decided to keep SQLite."))
    assert "--transcript" in project.hippo("capture", "--file", tmp_path / "t.jsonl", code=1).stderr


def test_rules_are_listed_printed_dropped_and_restored(project):
    assert project.hippo("session-rules").stdout == ""
    (find,) = say(project, PNPM)
    project.remember("Answer briefly.", pinned=True, user_wide=True)
    printed = project.hippo("session-rules").stdout
    assert printed.startswith("## Rules")
    assert f"- {PNPM}\n" in printed
    assert "Answer briefly. (all your projects)" in project.hippo("rules").stdout
    project.hippo("rules", "drop", find.id)
    assert [rule["content"] for rule in project.json("rules")["rules"]] == ["Answer briefly."]
    assert find.id not in project.recalled("pnpm")
    assert "not a standing rule" in project.hippo("rules", "drop", find.id, code=1).stderr
    project.hippo("restore", find.id)
    assert PNPM in rules(project)


def test_a_store_from_elsewhere_prints_no_rules_until_it_is_adopted(make_project, tmp_path):
    theirs, ours = make_project(home="stranger"), make_project("ours")
    say(theirs, PNPM)
    theirs.node.close()
    ours.folder = shutil.copytree(theirs.folder, tmp_path / "arrived")
    assert ours.hippo("session-rules").stdout == ""
    ours.hippo("adopt")
    assert PNPM in ours.hippo("session-rules").stdout


def test_a_summary_is_captured_once_and_unpinned(project, tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text(
        "We decided to keep SQLite.\nThe build failed with ENOSPC. Fixed by pruning the cache.", "utf-16"
    )
    decision, error = (project.get(find["id"]) for find in project.json("capture", "--file", summary)["finds"])
    assert ("decision" in decision.tags, "error" in error.tags, decision.pinned) == (True, True, False)
    assert project.hippo("capture", "--file", summary).stdout.count("Already have") == 2
    assert "cannot be read" in project.hippo("capture", "--file", tmp_path / "none", code=1).stderr
    project.hippo("capture", code=2)


def test_the_last_session_is_this_projects_own(project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    write(tmp_path / "claude/projects/-elsewhere/b.jsonl", turn(NPM))
    assert "--transcript" in project.hippo("capture", "--last-session", code=1).stderr
    write(tmp_path / "claude/projects" / re.sub(r"[\W_]", "-", str(project.folder)) / "a.jsonl", turn(PNPM))
    project.hippo("capture", "--last-session")
    assert rules(project) == [PNPM]


def test_the_last_session_is_found_under_a_long_paths_cut_name(make_project, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    project = make_project("deep" * 50)
    cut = re.sub(r"[\W_]", "-", str(project.folder))[:200]
    write(tmp_path / "claude/projects" / f"{cut}-1a2b3c" / "a.jsonl", turn(PNPM))
    project.hippo("capture", "--last-session")
    assert rules(project) == [PNPM]


def test_the_client_captures(project, monkeypatch):
    monkeypatch.setenv("HIPPO_HOME", str(project.home.parent))
    monkeypatch.setenv("HIPPO_IN_PROCESS", "1")
    with Client(project.folder) as memory:
        (find,) = memory.capture(PNPM)
    assert (find.kind, find.content) == ("rule", PNPM)
    assert rules(project) == [PNPM]
