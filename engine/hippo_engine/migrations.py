"""Schema versions. A store's migrations are Alembic scripts named `0001_subject.py`, with that number as revision."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from hippo_proto.errors import VersionError


def stored_revision(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def is_current(revision: str | None, scripts: Path, label: str) -> bool:
    """Read from the scripts' names, since importing Alembic would add a third to every start."""
    known = sorted(script.name[:4] for script in scripts.glob("[0-9]*.py"))
    if revision is not None and revision not in known:
        raise VersionError(
            f"{label} was written by a newer Hippo Mesh (format {revision}; this one reads up to {known[-1]}). "
            "It was left untouched. Upgrade hippo-mesh to open it."
        )
    return revision == known[-1]


def upgrade(connection: Connection, scripts: Path) -> None:
    """Apply what is missing, within the connection's transaction, which must exclude other writers."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    options = {"script_location": Path(__file__).with_name("alembic"), "version_locations": scripts}
    for name, folder in options.items():
        config.set_main_option(name, str(folder).replace("%", "%%"))
    config.set_main_option("path_separator", "newline")
    command.upgrade(config, "head")
