"""Each parser, given damaged forms of good input, takes it or refuses it in words. Hook payloads are elsewhere."""

import io
import json
import random
import zipfile
from contextlib import ExitStack, suppress

import pytest

from hippo_peer.circles import joining, members
from hippo_peer.circles.paste import from_paste, to_paste
from hippo_peer.records.envelope import ForgedError, verify
from hippo_peer.sync.bundle import export_bundle, import_bundle
from hippo_proto.errors import HippoError
from tests.node.test_import_chats import chatgpt, said
from tests.node.test_import_slack import REPLY, ROOT, USERS
from tests.peer.mesh.rig import Peer

RULE = "From now on, always use pnpm and never npm."
ODD_VALUES = [None, True, -1, 1e308, 2**70, "", "\ud83d", "x" * 2000, [], [[]], [None], {}, {"": {}}]
CLAUDE_TURN = {"uuid": "m1", "sender": "human", "text": RULE, "content": [{"type": "text", "text": RULE}]}
DOCUMENTS = {
    "jsonl": {"id": "mem_1", "content": RULE, "tags": ["a"], "created": "2026-01-02", "strength": 0.5, "parents": []},
    "chatgpt": [chatgpt(said(RULE), said("Noted.", "assistant"))],
    "claude": [{"uuid": "c1", "name": "A chat", "created_at": "2026-01-02T00:00:00Z", "chat_messages": [CLAUDE_TURN]}],
}
SLACK = {"users.json": USERS, "channels.json": [{"id": "C1", "name": "ops"}], "ops/2026-01-02.json": [ROOT, REPLY]}
TRANSCRIPTS = [
    {"type": "user", "uuid": "u", "timestamp": "2026-01-02T00:00:00Z", "message": {"role": "user", "content": RULE}},
    {
        "type": "event_msg",
        "payload": {"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": RULE}]}},
    },
    {"type": "message", "id": "a", "message": {"role": "user", "content": [{"type": "text", "text": RULE}]}},
]


@pytest.fixture
def dice(rounds):
    return [random.Random(seed) for seed in range(rounds(40, 600))]


def with_damaged_bytes(data, die):
    start = die.randrange(len(data))
    end = die.choice([start, start + 1, start + die.randrange(64), len(data)])
    return data[:start] + die.choice([b"", die.randbytes(1), die.randbytes(8), data[start:end] * 2]) + data[end:]


def with_an_odd_value(value, die):
    if not (isinstance(value, (dict, list)) and value) or die.random() < 0.15:
        return die.choice(ODD_VALUES)
    key = die.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed = value.copy()
    changed[key] = with_an_odd_value(value[key], die)
    return changed


def damaged_json(value, die):
    if die.random() < 0.3:
        return with_damaged_bytes(json.dumps(value).encode(), die)
    return json.dumps(with_an_odd_value(value, die)).encode()


def test_cards_invites_bundles_and_envelopes(tmp_path, dice):
    with ExitStack() as cleanup:
        owner, guest = Peer(tmp_path / "owner", cleanup).found(), Peer(tmp_path / "guest", cleanup)
        card, invite = guest.card, members.invite(owner.machine, [guest.card], "acme").invite
        joining.join(guest.machine, invite)
        owner.share("An honest lesson")
        export_bundle(owner.machine, owner.id(), bundle := tmp_path / "bundle")
        whole, envelopes = bundle.read_bytes(), owner.envelopes()
        for die in dice:
            with suppress(HippoError):
                members.invite(
                    owner.machine, [to_paste("card", with_damaged_bytes(from_paste("card", card), die))], "acme"
                )
            with suppress(HippoError):
                joining.join(guest.machine, to_paste("invite", with_damaged_bytes(from_paste("invite", invite), die)))
            with suppress(HippoError):
                bundle.write_bytes(with_damaged_bytes(whole, die))
                import_bundle(guest.machine, bundle, lambda *_: None)
            with suppress(ForgedError):
                verify(with_damaged_bytes(die.choice(envelopes), die), owner.id())
        assert guest.shown() in ([], ["An honest lesson"])


@pytest.mark.parametrize("format", [*DOCUMENTS, "slack", "markdown"])
def test_importers(project, tmp_path, dice, format):
    def slack(files):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            for name, data in files.items():
                archive.writestr(name, data)
        return packed.getvalue()

    def take(data):
        path.write_bytes(data)
        return project.Import(path=bytes(path), format=format)

    path, files = tmp_path / "given", {name: json.dumps(value) for name, value in SLACK.items()}
    notes = f"---\nglobs: *.py\n---\n# Notes\n\n- {RULE}\n\n```sh\npnpm i\n```\n".encode()
    good = {"slack": slack(files), "markdown": notes}.get(format) or json.dumps(DOCUMENTS[format]).encode()
    assert take(good).imported
    for die in dice:
        name = die.choice(list(SLACK))
        with suppress(HippoError):
            take(with_damaged_bytes(good, die))
            if format == "slack":
                take(slack(files | {name: damaged_json(SLACK[name], die)}))
        with suppress(HippoError):
            take(damaged_json(DOCUMENTS.get(format, SLACK), die))


def test_transcripts(project, tmp_path, dice):
    path = tmp_path / "transcript.jsonl"
    for entry in TRANSCRIPTS:
        path.write_bytes(b"".join(damaged_json(entry, die) + b"\n" for die in dice) + json.dumps(entry).encode())
        assert any("pnpm" in find.content for find in project.CaptureTranscript(path=bytes(path), dry_run=True).finds)
