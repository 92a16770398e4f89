import pytest

from hippo_node.memory.admission import admit
from hippo_node.model import new_memory
from hippo_node.store import where
from hippo_proto.errors import InvalidInputError, LimitError
from hippo_proto.limits import MAX_TEXT_BYTES
from tests.machines import files_holding

PASSWORD = "hx7Kq92vLm4w"
WITH_SECRET = f"psql needs sslmode: postgres://admin:{PASSWORD}@db.example.com/app <private>ask quibble</private>"


@pytest.mark.parametrize(
    ("fields", "error", "says"),
    [
        ({"content": " \n"}, InvalidInputError, "empty"),
        ({"content": "<private>all of it</private>"}, InvalidInputError, "nothing outside <private>"),
        ({"content": "é" * (MAX_TEXT_BYTES // 2 + 1)}, LimitError, "64 KiB"),
        ({"content": "Fine", "tags": [f"t{n}" for n in range(65)]}, LimitError, "limit is 64"),
        ({"content": "Fine", "owner": "x" * 2000}, LimitError, "owner"),
        ({"content": "Fine", "confidence": "sure"}, InvalidInputError, "verified, observed, inferred"),
    ],
)
def test_bad_input_is_refused_by_name_and_stores_nothing(project, fields, error, says):
    with pytest.raises(error, match=says):
        project.Remember(**fields)
    assert not project.active()


def test_a_memory_at_the_limit_is_kept_whole(project):
    text = "word " * (MAX_TEXT_BYTES // 5) + "e"
    assert len(text) == MAX_TEXT_BYTES
    assert project.get(project.remember(text)).content == text


def test_no_write_path_lets_a_secret_or_a_private_span_reach_the_disk(project, tmp_path):
    kept = project.Remember(content=WITH_SECRET, tags=[WITH_SECRET], owner=WITH_SECRET, artifact_ref=WITH_SECRET)
    assert "sslmode" in kept.content
    assert any("Left out" in notice for notice in project.notices)
    project.Remember(content=WITH_SECRET, user_wide=True)
    project.Supersede(id=kept.id, content=f"Newer: {WITH_SECRET}")
    project.Invalidate(pattern="psql", reason=WITH_SECRET)
    project.load({"content": f"Imported: {WITH_SECRET}", "source": WITH_SECRET, "error_signature": WITH_SECRET})
    project.Decide(text=WITH_SECRET, context=WITH_SECRET)
    project.PushBuffer(content=WITH_SECRET, scope=WITH_SECRET, task=WITH_SECRET)
    project.SaveSnapshot(task=WITH_SECRET, summary=WITH_SECRET, next_step=WITH_SECRET)
    project.CreateHandoff(summary=WITH_SECRET, next_action=WITH_SECRET, artifacts=[WITH_SECRET])
    project.LogEvent(session_id="s1", content=WITH_SECRET, task=WITH_SECRET)
    project.Recall(query=WITH_SECRET)
    project.sleep()
    project.RebuildMirror()
    assert files_holding(tmp_path, "sslmode")
    assert not files_holding(tmp_path, PASSWORD) + files_holding(tmp_path, "quibble")


def test_a_transaction_can_search_and_delete_what_it_has_just_written(project):
    store = project.node.store
    with store.write(project.now) as tx:
        found, gone = (
            admit(tx, new_memory(f"The {name} bundler", tx.now, written_by="person")).memory
            for name in ("vite", "rollup")
        )
        assert [each.doc for each in tx.memories.containing("vite", where.ACTIVE)] == [found.doc]
        unseen = admit(tx, new_memory("The parcel bundler", tx.now, written_by="person")).memory
        tx.memories.delete([gone.doc, unseen.doc])
    with store.read(project.now) as tx:
        assert [each.doc for each in tx.memories.containing("bundler", where.ACTIVE)] == [found.doc]
