"""Tab completion."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from hippo_cli.output import example

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command(
    epilog=example(
        "hippo completion bash >> ~/.bashrc",
        "hippo completion zsh >> ~/.zshrc",
        "hippo completion fish > ~/.config/fish/completions/hippo.fish",
    )
)
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@click.pass_context
def completion(ctx: click.Context, shell: str) -> None:
    """Print the script with which a shell completes commands and flags."""
    click.echo(_SHELLS[shell](ctx.find_root().command, {}, "hippo", "_HIPPO_COMPLETE").source())
