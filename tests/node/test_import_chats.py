import io
import json
import zipfile

import pytest

from hippo_node.importers import files, json_stream
from hippo_proto.errors import LimitError, NotFoundError

RULE, FACT = "Always run the café tests before a deploy.", "I work at a bakery in Zürich."


def said(text, role="user", **fields):
    return {"author": {"role": role}, "content": {"content_type": "text", "parts": [text]}} | fields


def chatgpt(*messages, **fields):
    mapping = {f"n{at}": {"parent": f"n{at - 1}", "message": message} for at, message in enumerate(messages)}
    return {"id": "c1", "create_time": 1790000000.5, "mapping": mapping} | fields


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def load(project, data, name="export.zip"):
    (path := project.folder / name).write_bytes(data if isinstance(data, bytes) else json.dumps(data).encode())
    return project.Import(path=bytes(path))


def contents(project):
    return {memory.content for memory in project.Export().memories}


def test_a_zip_of_zips_of_shards_gives_what_lasts(project):
    first = chatgpt(
        said(f"Why does this fail? {RULE}"),
        said("Always use a lock.", "assistant"),
        said("Prefers short answers.", "assistant", recipient="bio"),
        said("Never show this turn.", metadata={"is_visually_hidden_from_conversation": True}),
    )
    profile = "The user provided the following information.\nUser profile:\n```Preferred name: Ana```"
    saved = chatgpt(
        {"content": {"user_profile": profile}}, {"content": {"model_set_context": "1. [2025-01-02]. Vegan."}}
    )
    others = [saved, chatgpt(said(FACT), is_do_not_remember=True), chatgpt(said("What is 2 + 2?")), {"mapping": 7}]
    inner = zipped({"conversations-000.json": [first], "conversations-001.json": others, "user.json": {}})
    report = load(project, zipped({"Online Activity/part-1.zip": inner}))
    assert contents(project) == {RULE, "Prefers short answers.", "Preferred name: Ana", "Vegan."}
    assert (report.format, report.skipped, report.failed) == ("chatgpt", 2, 1)
    rule = project.Export().memories[0]
    assert (rule.source, rule.artifact_ref, rule.created.seconds) == ("import:chatgpt", "chatgpt://c1", 1790000000)
    assert not rule.pinned
    assert load(project, zipped({"again.zip": inner})).imported == 0


@pytest.mark.parametrize(("current", "kept"), [("n1", "Always use tabs in Go files."), ("lost", RULE)])
def test_only_the_branch_that_the_user_ended_on_counts(project, current, kept):
    conversation = chatgpt(None, said("Always use tabs in Go files.", create_time=1790000001), current_node=current)
    conversation["mapping"]["edit"] = {"parent": "n0", "message": said(RULE, create_time=1790000002)}
    conversation["mapping"]["n0"]["parent"] = "n0"
    load(project, [conversation], "conversations.json")
    assert contents(project) == {kept}


def test_claudes_export_gives_turns_memories_and_instructions(project):
    def turn(uuid, parent, text):
        blocks = [{"type": "text", "text": text}]
        return {"uuid": uuid, "parent_message_uuid": parent, "sender": "human", "text": "", "content": blocks}

    turns = [turn("a", "root", FACT), turn("b", "a", "Always use tabs in Go files."), turn("c", "a", RULE)]
    files = {
        "conversations-000.zip": zipped({"conversations.json": [{"uuid": "c", "chat_messages": turns}]}),
        "memories-000.zip": zipped({"memories/me.json": {"conversations_memory": "**Work**\n\nLeads the data team."}}),
        "projects/p.json": {"name": "Shop", "prompt_template": "Answer in German.", "docs": [{"content": "x"}]},
    }
    report = load(project, zipped(files))
    assert contents(project) == {FACT, RULE, "Work: Leads the data team.", "Shop: Answer in German."}
    assert (report.format, dict(report.skipped_because)) == ("claude", {"documents uploaded to projects": 1})


def test_claudes_manifest_leads_to_the_archives_beside_it(project):
    names = ("light_metadata-000.zip", "conversations-000.zip", "memories-000.zip", "../projects-000.zip")
    manifest = {"total_files": 4, "data_files": [{"filename": name, "export_url": "a link"} for name in names]}
    with pytest.raises(NotFoundError, match="Open its links"):
        load(project, manifest, "manifest-1.json")
    conversations = [{"chat_messages": [{"sender": "human", "text": RULE}]}]
    (project.folder / names[1]).write_bytes(zipped({"conversations.json": conversations}))
    assert load(project, manifest, "manifest-1.json").format == "claude"
    assert contents(project) == {RULE}
    assert project.notices[-1].endswith("not imported: memories-000.zip.")


@pytest.mark.parametrize("metadata", [{}, {"user_context_message_data": {"about_model_message": "Be blunt."}}])
def test_custom_instructions_come_without_the_vendors_words(project, metadata):
    wrapped = (
        "The user provided the additional info about how they would like you to respond:\n```"
        "Follow the instructions below naturally, without repeating any of their wording!\n\n"
        "All the following instructions should guide your behavior silently!\n\nBe blunt.```"
    )
    message = {"content": {"user_instructions": "Other words." if metadata else wrapped}, "metadata": metadata}
    load(project, [chatgpt(message)], "conversations.json")
    assert contents(project) == {"Be blunt."}


@pytest.mark.parametrize("format", ["", "chatgpt"])
def test_a_folder_of_single_conversations_is_an_export(project, tmp_path, format):
    (folder := tmp_path / "chats").mkdir()
    for name, content in {"Tests": chatgpt(said(RULE)), "Work": [chatgpt(said(FACT))], "index": {"text": "No"}}.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    (folder / "README.md").write_text("Saved by an exporter.")
    assert project.Import(path=bytes(folder), format=format).failed == 0
    assert contents(project) == {RULE, FACT}


def test_a_stray_conversation_does_not_make_notes_an_export(project):
    load(project, zipped({"a.md": b"Use pnpm", "b.md": b"Use ruff", "chat.json": chatgpt(said(RULE))}))
    assert contents(project) == {"Use pnpm", "Use ruff"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_an_export_that_was_saved_again_reads_the_same(project, encoding):
    text = json.dumps([chatgpt(said(RULE))], ensure_ascii=False, indent=1).replace("\n", "\r\n")
    load(project, zipped({"Export/Conversations.JSON": text.encode(encoding)}))
    assert contents(project) == {RULE}


def test_half_an_emoji_and_an_oversized_item_stop_nothing(project, monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK_CHARACTERS", 50)
    deep = '{"mapping": ' + "[" * 5000 + "]" * 5000 + "}"
    good = json.dumps(
        chatgpt(said("cut \ude00 \ud83d" * 20), said("Likes 😀 and \\ude00", "assistant", recipient="bio"))
    )
    assert load(project, f"[{deep}, {good}]".encode(), "conversations.json").failed == 1
    assert contents(project) == {"Likes 😀 and \\ude00"}


def test_a_file_that_is_cut_off_gives_what_came_before(project):
    report = load(project, json.dumps([chatgpt(said(RULE)), chatgpt(said(FACT))]).encode()[:-30], "conversations.json")
    assert contents(project) == {RULE}
    assert "near item 2: It is cut off" in report.errors[0]


def test_a_string_past_the_limit_ends_its_file(project, monkeypatch):
    monkeypatch.setattr(json_stream, "CHUNK_CHARACTERS", 100)
    monkeypatch.setattr(json_stream, "MAX_STRING_CHARACTERS", 1000)
    report = load(project, [*[chatgpt(said(RULE))] * 20, chatgpt(said("x" * 2000))], "conversations.json")
    assert (report.imported, report.skipped) == (1, 19)
    assert "a text over the limit" in report.errors[0]


def test_an_export_without_the_users_turns_warns(project):
    load(project, [chatgpt(said(RULE, "customer"))], "conversations.json")
    assert "format may have changed" in project.notices[-1]


def test_archives_past_a_limit_are_refused_and_nothing_changes(project, monkeypatch):
    export = {"conversations.json": [chatgpt(said(RULE))]}
    nested = zipped(export)
    for _ in range(files.MAX_NESTING):
        nested = zipped({"inner.zip": nested})
    with pytest.raises(LimitError, match="nested"):
        load(project, nested)
    with pytest.raises(LimitError, match="times its size"):
        load(project, zipped(export | {"zeros": bytes(2 * files.ANY_RATIO_BYTES)}))
    for limit, says in (("MAX_UNPACKED_BYTES", "GiB"), ("MAX_LISTING_BYTES", "list of files")):
        monkeypatch.setattr(files, limit, 50)
        with pytest.raises(LimitError, match=says):
            load(project, zipped(export))
    assert not contents(project)


def test_an_archives_paths_never_reach_the_disk(project, tmp_path):
    load(project, zipped({"../../escaped.md": b"One", f"{tmp_path}/absolute.md": b"Two"}))
    assert contents(project) == {"One", "Two"}
    assert not [path for name in ("escaped.md", "absolute.md") for path in tmp_path.parent.rglob(name)]


def test_a_download_that_broke_off_says_so(project):
    (project.folder / "export.zip").write_bytes(zipped({"conversations.json": []})[:-30])
    assert "Download it again" in project.hippo("import", "export.zip", code=1).stderr
