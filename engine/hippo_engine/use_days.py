"""The days (UTC) on which a store was used, which are the only ones on which it forgets."""

from datetime import date, datetime

from sqlalchemy import Column, Connection, Date, MetaData, Table, select

from hippo_engine.database import SqliteDatabase
from hippo_engine.decay import Calendar

use_days = Table("use_days", MetaData(), Column("day", Date, primary_key=True))


def calendar(connection: Connection, now: datetime, decay: str) -> Calendar:
    return Calendar(now, None if decay == "clock" else connection.scalars(select(use_days).order_by("day")).all())


def record_use(db: SqliteDatabase, day: date) -> None:
    with db.read() as connection:
        if connection.scalar(select(use_days).where(use_days.c.day == day)):
            return
    with db.write() as connection:
        connection.execute(use_days.insert().prefix_with("OR IGNORE").values(day=day))
