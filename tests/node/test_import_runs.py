import subprocess
import sys

import pytest

from hippo_node.importers import run
from hippo_node.server.rpc.imports import import_file
from hippo_proto.v1 import node_pb2 as pb
from hippo_proto.wire import plain
from tests.projects import LESSON

EPISODES = [
    f"The deploy failed because the {name} migration locked the orders table." for name in ("May", "June", "July")
]


def notes(project, texts, name="notes.txt"):
    (path := project.folder.with_name(name)).write_text("".join(f"- {text}\n" for text in texts))
    return path


def test_a_dry_run_shows_the_texts_and_changes_nothing(project):
    shown = project.hippo("import", notes(project, ["Use pnpm"]), "--dry-run").stdout
    assert shown.splitlines() == ["  Use pnpm", "Would import 1, skipped 0, failed 0."]
    assert not project.active()
    assert not project.ListImports().imports


def test_an_import_that_was_cut_off_goes_on_and_is_undone_whole(project, monkeypatch):
    monkeypatch.setattr(run, "BATCH_ITEMS", 2)
    path, call = notes(project, [f"Fact {number}" for number in range(5)]), project.caller()

    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    call.progress = interrupt
    with pytest.raises(KeyboardInterrupt):
        import_file(project.node, call, pb.ImportRequest(path=bytes(path)))
    assert "cut off" in project.hippo("import", "--list").stdout
    report = project.json("import", path)
    assert (report["imported"], report["skipped_because"]) == (3, {"already stored": 2})
    assert project.json("import", "--undo")["removed"] == 5


def test_an_undo_takes_back_one_import_and_allows_it_again(project):
    own = project.remember("Mine before")
    first = notes(project, ["Mine before", "Mine after", "Forgotten", "Imported"])
    id = project.json("import", first)["id"]
    project.hippo("import", notes(project, ["From the second"], "second.txt"))
    project.remember("Mine after")
    project.Forget(id=next(m.id for m in project.List().memories if m.content == "Forgotten"))
    assert project.json("import", "--undo", id, "--dry-run") == project.json("import", "--undo", id)
    assert {m.content for m in project.List().memories} == {"Mine before", "Mine after", "From the second"}
    assert own in project.active()
    assert project.json("import", first)["skipped_because"] == {"already stored": 2, "forgotten before": 1}
    assert "no such import" in project.hippo("import", "--undo", id, code=1).stderr


def test_a_document_and_its_patterns_stay_home_while_a_row_may_travel(project, make_project):
    project.hippo("import", notes(project, [LESSON, *EPISODES]))
    night = project.sleep()
    assert night.merged
    assert not night.shared
    assert project.get(night.merged[0].id).declared == "local"
    assert project.UndoImport().removed == 5
    project.load({"content": LESSON})
    assert project.sleep().shared


def test_the_json_export_comes_back_whole(project, make_project, tmp_path):
    project.remember("Größe zählt", tags=["größe"], scope="private", pinned=True)
    project.hippo("export", tmp_path / "dump.json")
    project.hippo("export", tmp_path / "dump.md")
    other = make_project(home="two")
    other.hippo("import", tmp_path / "dump.json")
    assert plain(other.Export()) == plain(project.Export())
    assert "--format jsonl" in other.hippo("import", tmp_path / "dump.md", code=1).stderr


@pytest.mark.parametrize(("name", "text"), [("a.md", ""), ("a.jsonl", "\n"), ("a.json", '{"memories": []}')])
def test_an_empty_source_says_so(project, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert project.Import(path=bytes(tmp_path / name)).failed == 0
    assert "empty" in project.notices[0]


def test_a_node_loads_no_parser_until_it_imports():
    code = "import sys, hippo_node.server.rpc; print({'ijson', 'markdown_it', 'slack_sdk'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
