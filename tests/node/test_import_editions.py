"""Importing a document again after it was edited."""

from dataclasses import replace

from tests.node.test_import_chats import zipped
from tests.node.test_import_documents import write

PNPM, NPM, TESTS = "Install with pnpm", "Install with npm", "Run the tests first"


def take(project, files, path="docs", **fields):
    write(project.folder / "docs", {name: "".join(f"- {text}\n" for text in texts) for name, texts in files.items()})
    return project.Import(path=bytes(project.folder / path), **fields)


def standing(project):
    return {memory.content: memory.id for memory in project.Export().memories if memory.state == "active"}


def test_what_was_edited_out_is_retired_and_returns_with_its_text(project):
    take(project, {"a.md": [NPM, TESTS]}, "docs/a.md")
    before = standing(project)
    assert take(project, {"a.md": [PNPM, TESTS]}, dry_run=True).retired == 1
    assert standing(project) == before
    assert "retired 1" in project.hippo("import", "docs/a.md").stdout
    assert standing(project).keys() == {PNPM, TESTS}
    assert standing(project)[TESTS] == before[TESTS]
    assert before[NPM] not in project.recalled("npm")
    assert not take(project, {}).HasField("id")
    take(project, {"a.md": [NPM, TESTS]})
    assert standing(project) == before


def test_an_undo_brings_the_last_edition_back(project):
    take(project, {"a.md": [NPM, TESTS]})
    before = standing(project)
    for edited in ([PNPM, TESTS], [TESTS]):
        assert take(project, {"a.md": edited}).retired == 1
        assert project.UndoImport().restored == 1
        assert standing(project) == before


def test_a_piece_stays_while_any_document_has_it_and_goes_with_a_deleted_file(project):
    take(project, {"a.md": [NPM, TESTS], "b.md": [TESTS], "c.md": [PNPM]})
    assert take(project, {"a.md": [], "c.md": [PNPM, NPM]}).retired == 0
    (project.folder / "docs/c.md").unlink()
    assert take(project, {}, "docs/b.md").retired == 0
    assert take(project, {}).retired == 2
    assert standing(project).keys() == {TESTS}


def test_files_that_were_not_read_to_their_end_lose_nothing(project):
    take(project, {"a.md": [NPM], "b.md": [TESTS], "c.mdc": [PNPM]})
    assert take(project, {}, format="cursor").retired == 0
    write(project.folder / "docs", {"a.md": "%PDF-1.7"})
    report = take(project, {})
    assert (report.failed, report.retired) == (1, 0)


def test_an_archive_is_followed_like_a_folder_and_only_when_it_is_read(project):
    take(project, {"a.md": [TESTS]})
    for members, retired in (({"b.md": NPM.encode()}, 0), ({"c.md": PNPM.encode()}, 1)):
        (project.folder / "docs/notes.zip").write_bytes(zipped(members))
        assert take(project, {}, "docs/notes.zip").retired == retired
    take(project, {})
    assert standing(project).keys() == {TESTS, PNPM}


def test_what_the_user_wrote_pinned_or_restored_stays(project):
    project.remember(NPM)
    take(project, {"a.md": [NPM, PNPM, TESTS]})
    ids = standing(project)
    project.Pin(id=ids[PNPM], pinned=True)
    assert take(project, {"a.md": []}).retired == 1
    project.Restore(id=ids[TESTS])
    take(project, {})
    assert standing(project) == ids


def test_a_duplicate_that_was_folded_into_a_retired_piece_stands_again(project):
    take(project, {"a.md": [TESTS], "b.md": [f"{TESTS}!", f"{TESTS}."]})
    with project.node.store.write(project.now) as tx:
        kept, *duplicates = tx.memories.find()
        tx.memories.save(
            *(replace(each, state="superseded", superseded_by=kept.id, folded=True) for each in duplicates)
        )
    take(project, {"a.md": [], "b.md": [f"{TESTS}!"]})
    assert standing(project).keys() == {f"{TESTS}!"}
