import json

import pytest

from hippo_proto.errors import InvalidInputError
from hippo_proto.wire import plain
from tests.projects import LESSON

TEXTS = ["Toujours exécuter les tests avant le déploiement", "Größe zählt – “really”"]


def import_bytes(project, data, **fields):
    path = project.folder / "rows.jsonl"
    path.write_bytes(data)
    return project.Import(path=bytes(path), format="jsonl", **fields)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_people_save_it_reads_like_a_clean_one(project, encoding):
    rows = [json.dumps({"Content": text, "tags": "ci, ops", "pinned": "TRUE"}, ensure_ascii=False) for text in TEXTS]
    assert import_bytes(project, "\r\n\r\n".join(rows).encode(encoding)).imported == 2
    assert [(m.content, m.tags, m.pinned) for m in project.List().memories] == [(t, ["ci", "ops"], True) for t in TEXTS]


def test_rows_copied_from_an_assistants_answer_are_read(project):
    report = import_bytes(project, b'```jsonl\n// two rows\n{"content": "One"},\n{"content": "Two"}\n```\n')
    assert (report.imported, report.failed) == (2, 0)


def test_a_broken_row_is_named_and_the_rest_goes_in_once(project):
    lines = ['{"content": "Fine"}', '{"content": ', '{"text": "x"}', '{"content": "y", "created": "01/02/2024"}']
    lines += [json.dumps({"content": "z" * 2**20}), "[" * 100_000, '{"content": "Fine too"}']
    data = "\n".join(lines).encode()
    assert import_bytes(project, data, dry_run=True).imported == 2
    assert not project.active()
    report = import_bytes(project, data)
    assert (report.imported, report.failed) == (2, 5)
    assert [error[:7] for error in report.errors] == [f"Line {number}:" for number in range(2, 7)]
    assert "ISO 8601" in report.errors[2]
    assert import_bytes(project, data).skipped == 2


@pytest.mark.parametrize(("data", "says"), [(b'[{"content": "x"}]', "JSON array"), (b"Just words", "not valid JSON")])
def test_a_file_of_another_kind_is_named(project, data, says):
    with pytest.raises(InvalidInputError, match=says):
        import_bytes(project, data)


def test_export_and_import_lose_nothing(make_project, tmp_path):
    source, target = make_project(home="one"), make_project(home="two")
    old = source.remember("Größe zählt\nsecond line", tags=["größe"], owner="ana", scope="ops", declared="local")
    source.Supersede(id=old, content="Size matters", pinned=True)
    source.Outcome(good=True, ids=[source.remember(LESSON, error=True, confidence="observed")])
    source.Decide(text="Use PostgreSQL")
    source.PushBuffer(content="Look at worker.py", importance=0.9)
    source.work(3)
    target.day = source.day
    source.hippo("export", tmp_path / "dump.jsonl")
    assert target.json("import", "--jsonl", tmp_path / "dump.jsonl")["imported"] == 5
    assert plain(target.Export()) == plain(source.Export())
    assert plain(target.ListDecisions()) == plain(source.ListDecisions())
