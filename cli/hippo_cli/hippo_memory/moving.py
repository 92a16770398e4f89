"""For `init`: finding hippo-memory's stores, and offering to take them in."""

from pathlib import Path

import click

from hippo_cli.output import confirm, is_interactive, warn

import_old_option = click.option(
    "--import-old/--no-import-old",
    default=None,
    help="Take in hippo-memory's stores, which stay unchanged, or do not. Default: ask on a terminal.",
)


def should_import(folder: Path, wanted: bool | None, *, is_new: bool, dry_run: bool, user_wide: bool = False) -> bool:
    """Whether to import hippo-memory's store.

    Never without a person's word, since a clone can bring such a store along, and its pinned memories are rules.
    `is_new` is of the store that would take it, so that the question comes once.
    """
    if not (folder / "hippo.db").is_file() or not (is_new if wanted is None else wanted):
        return False
    found = f"Found a store of hippo-memory in {folder}."
    if dry_run:
        warn(f"{found} A real run would {'import' if wanted else 'offer to import'} it.")
        return False
    if wanted:
        return True
    if is_interactive():
        return confirm(f"{found} Import it? It stays unchanged.", default=True)
    warn(f"{found} To take it in, run `hippo import --hippo{' --global`' if user_wide else '` in that project'}.")
    return False
