from hippo_peer.store.log import Log
from tests.peer.mesh.simulation.verdict import disagreements


def test_honest_replicas_agree_after_faults():
    assert list(disagreements(range(6))) == []


def test_sequence_numbers_in_place_of_marks_are_caught(monkeypatch):
    def numbers(log, count):
        return [(log.circle.head + offset + 1).to_bytes(16) for offset in range(count)]

    monkeypatch.setattr(Log, "_new_marks", numbers)
    assert any("holds other records" in reason for _, reason in disagreements(range(40)))
