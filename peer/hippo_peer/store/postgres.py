"""The PostgreSQL twin of `SqliteDatabase`, for a hub whose replicas share one database."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError

from hippo_engine import migrations
from hippo_proto.errors import InvalidInputError, StoreError, UnavailableError

CONNECTIONS = 10
STALLED_WRITER_MS = 30_000
MIGRATION_LOCK = int.from_bytes(b"hippo")
# A lost server must fail a call, not hang it. The URL can override these.
TIMEOUTS = {"connect_timeout": "5", "tcp_user_timeout": "15000", "keepalives_idle": "10"}


class PostgresDatabase:
    # Dead rows wait for PostgreSQL's own vacuum, so there is nothing to scrub and no file to swap.
    scrub_pending = False
    replaced = False

    def __init__(self, url: str, scripts: Path) -> None:
        try:
            parsed = make_url(url)
            if parsed.get_backend_name() not in ("postgres", "postgresql"):
                raise ValueError(parsed.get_backend_name())
            self._engine = create_engine(
                parsed.set(drivername="postgresql+psycopg", query=TIMEOUTS | dict(parsed.query)),
                pool_size=CONNECTIONS,
                max_overflow=-1,
                pool_pre_ping=True,
                hide_parameters=True,
                # A plan prepared while a log is small would go on scanning it once it is large.
                connect_args={"prepare_threshold": None},
            )
        except (ArgumentError, ValueError):
            raise InvalidInputError("Write HIPPO_DATABASE_URL as postgresql://USER:PASSWORD@HOST/DATABASE.") from None
        except ImportError:
            raise UnavailableError("PostgreSQL needs the `hub` extra. In a clone: pip install '.[hub]'") from None
        with self.write() as connection:
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            if not migrations.is_current(migrations.stored_revision(connection), scripts, "The hub's database"):
                migrations.upgrade(connection, scripts)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _plain_errors(), self._engine.connect() as connection:
            yield connection.execution_options(isolation_level="REPEATABLE READ")

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Read committed, so that a writer sees all that was done by those who held its circle's lock before."""
        with _plain_errors(), self._engine.connect() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                # A replica that loses power closes no connection, and would hold its circle's lock for hours.
                connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = {STALLED_WRITER_MS}")
                yield connection

    def request_scrub(self) -> None:
        pass

    def scrub(self) -> bool:
        return True

    def close(self) -> None:
        self._engine.dispose()


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        reason = str(error.orig).partition("\n")[0]  # later lines can quote a row
        if isinstance(error, OperationalError | InterfaceError) or error.connection_invalidated:
            raise UnavailableError(f"The database cannot be reached ({reason}). Retry later.") from None
        raise StoreError(f"The database refused a statement ({reason}). Check its owner and privileges.") from None
