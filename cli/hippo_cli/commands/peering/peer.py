"""`hippo peer`."""

import click

from hippo_cli.commands.peering import membership, pairing, peers, serving
from hippo_cli.output import example


@click.group(
    commands=[
        *(pairing.card, pairing.invite, pairing.join, pairing.credential, pairing.rotate),
        *(membership.revoke, membership.retract, membership.mute, membership.unmute),
        *(serving.serve, serving.health, peers.list_members),
    ],
    epilog=example(
        "laptop$  hippo peer card",
        "desktop$ hippo peer card --address desktop.local:7447",
        "desktop$ hippo peer invite hippo-card-...",
        "desktop$ hippo peer serve",
        "laptop$  hippo peer join hippo-invite-...",
    ),
)
def peer() -> None:
    """Pair machines, serve them, and manage who is trusted."""
