"""How a machine presents itself: a card to be invited by, and the same Profile in each of its circles."""

import socket
from dataclasses import replace

from hippo_peer.circles.paste import damaged, from_paste, to_paste
from hippo_peer.identity.keys import SigningKey, certificate_of
from hippo_peer.machine import Machine, sign_into
from hippo_peer.records.bodies import ID_BYTES, MAX_ADDRESSES, MAX_NAME_CHARACTERS, Profile, is_address
from hippo_peer.records.envelope import ForgedError, Record, of_type, seal, verify
from hippo_peer.store.log import Log
from hippo_proto.errors import InvalidInputError

NO_CIRCLE = b""


def open_card(envelope: bytes) -> Record[Profile]:
    try:
        (card,) = of_type(Profile, [verify(envelope, NO_CIRCLE)])
    except (ForgedError, ValueError):
        raise damaged("card") from None
    return card


def read_card(text: str) -> Record[Profile]:
    return open_card(from_paste("card", text))


def card_text(card: Record[Profile]) -> str:
    return to_paste("card", card.envelope)


def new_card(machine: Machine, key: SigningKey, name: str) -> Record[Profile]:
    _check_name(name)
    return seal(key, NO_CIRCLE, Profile("", name, (), b"", 1, machine.random(ID_BYTES)))


def own_card(machine: Machine) -> Record[Profile]:
    saved = machine.keys.card()
    if saved is None:
        card = new_card(machine, machine.key, socket.gethostname()[:MAX_NAME_CHARACTERS])
        machine.keys.save_card(card.envelope)
        return card
    return seal(machine.key, NO_CIRCLE, open_card(saved).body)


def update_card(
    machine: Machine, *, name: str | None = None, person: str | None = None, addresses: tuple[str, ...] | None = None
) -> Record[Profile]:
    """Change what is given, and tell every circle. Safe to repeat."""
    card = own_card(machine)
    addresses = card.body.addresses if addresses is None else addresses
    _check_name(name or "")
    _check_name(person or "")
    if len(addresses) > MAX_ADDRESSES or not all(map(is_address, addresses)):
        raise InvalidInputError(f"Give at most {MAX_ADDRESSES} addresses, each as HOST:PORT, like hub.example:7447.")
    profile = replace(
        card.body,
        machine=name or card.body.machine,
        person=card.body.person if person is None else person,
        addresses=addresses,
        certificate=certificate_of(machine.keys.tls_identity()) if addresses else b"",
    )
    with machine.store.write() as transaction:
        logs = transaction.logs()
        # A store restored from a backup can hear of a later Profile than its card.
        told = [record.body for log in logs for record in of_type(Profile, log.about([card.signer]))]
        if any(other != profile for other in (card.body, *told)):
            revision = max(other.revision for other in (card.body, *told)) + 1
            card = seal(machine.key, NO_CIRCLE, replace(profile, revision=revision, salt=machine.random(ID_BYTES)))
            machine.keys.save_card(card.envelope)
        for log in logs:
            announce(machine, log)
    return card


def announce(machine: Machine, log: Log) -> None:
    if machine.key.public in log.trust.ever:
        sign_into(log, machine.key, [own_card(machine).body])


def _check_name(name: str) -> None:
    if len(name) > MAX_NAME_CHARACTERS or not name.isprintable():
        raise InvalidInputError(f"A name is one line of at most {MAX_NAME_CHARACTERS} printable characters.")
