"""Opening a machine's keys and store. First use makes the key and the personal circle."""

import os
from pathlib import Path

from hippo_engine.database import SqliteDatabase
from hippo_engine.local.files import private_folder
from hippo_peer.circles import joining
from hippo_peer.circles.credentials import Credential, adopt
from hippo_peer.identity.keyring import Keyring
from hippo_peer.machine import Machine
from hippo_peer.store.postgres import PostgresDatabase
from hippo_peer.store.schema import MIGRATIONS
from hippo_peer.store.store import Store


def open_machine(home: Path, *, database_url: str | None = None, credential: str | None = None) -> Machine:
    parsed = Credential.parse(credential) if credential else None
    file = private_folder(home) / "records.db"
    database = PostgresDatabase(database_url, MIGRATIONS) if database_url else SqliteDatabase(file, MIGRATIONS)
    machine = Machine(Keyring(home / "keys", os.urandom), Store(database, os.urandom), os.urandom)
    start(machine, parsed)
    return machine


def start(machine: Machine, credential: Credential | None) -> None:
    """Make the machine ready for use. Racing processes take turns."""
    with machine.keys.lock():
        if machine.keys.machine_key() is None:
            machine.keys.save_machine_key(credential.key if credential else machine.keys.new_key())
            if credential:
                machine.keys.save_card(credential.card.envelope)
        joining.set_up(machine)
        if credential:
            adopt(machine, credential)
