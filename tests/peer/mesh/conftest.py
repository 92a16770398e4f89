from contextlib import ExitStack

import pytest

from hippo_peer.circles.cards import update_card
from tests.peer.mesh.rig import Peer
from tests.postgres import postgres  # noqa: F401 (a fixture)


@pytest.fixture
def peer(tmp_path):
    with ExitStack() as cleanup:

        def make(name, **options):
            made = Peer(tmp_path / name, cleanup, **options)
            if not options.get("credential"):
                update_card(made.machine, name=name)
            return made

        yield make


@pytest.fixture
def team(peer):
    """An owner and a member who reach each other only through a hub."""
    owner, member, hub = peer("owner").found(), peer("member"), peer("hub").serve()
    owner.enrol(hub, member)
    return owner, member, hub
