"""A field that is added to Memory is safe without anyone's remembering to make it so."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from hippo_engine.local.markdown import memory_section
from hippo_node.memory.admission import Cleaner
from hippo_node.model import Memory, Spec, fields_of, new_memory
from hippo_node.server.rpc.routes import METHODS, ROUTES
from hippo_node.sharing.gate.examine import clear, examine
from hippo_node.store import tables
from hippo_proto.v1 import node_pb2 as pb
from tests.projects import LESSON

PASSWORD = "hx7Kq92vLm4w"


@dataclass(frozen=True, kw_only=True)
class Extended(Memory):
    remark: str = ""
    steps: tuple[str, ...] = ()
    caption: Annotated[str, Spec(travels_as="caption")] = ""


def extended(**fields):
    return Extended(**vars(new_memory(LESSON, datetime(2026, 1, 1, tzinfo=UTC), written_by="agent")), **fields)


def test_a_new_field_is_scanned_for_secrets():
    url = f"postgres://admin:{PASSWORD}@db.example.com/app"
    cleaned = Cleaner().memory(extended(remark=url, steps=(f"psql {url}",)))
    assert PASSWORD not in repr(cleaned) and "db.example.com" in cleaned.remark


def test_a_new_field_is_mirrored():
    assert "Ask about the quibble" in memory_section(vars(extended(remark="Ask about the quibble")))


def test_a_new_field_stays_home_and_one_that_travels_is_examined(project):
    profiles = project.node.checkouts.profiles(project.caller())
    assert "corp.internal" not in repr(clear(extended(remark="db7.corp.internal"), profiles, kind="lesson"))
    assert examine(extended(caption="db7.corp.internal"), profiles).outcome == "held"


def test_every_field_is_stored_and_exported():
    names = {each.name for each in fields_of()}
    assert names <= set(tables.memories.c.keys()) and names <= set(pb.Memory.DESCRIPTOR.fields_by_name)


def test_every_rpc_has_a_handler():
    assert {route.name for route in ROUTES.values()} == set(METHODS)
