"""The day or month that a query names, such as `2026-03-01`, `1 March 2026`, `March 1st, 2026` or `March 2026`."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = r"(?P<month>{})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?".format("|".join(_MONTHS))
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(rf"\b{form}\b", re.IGNORECASE | re.ASCII)
    for form in (
        rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"(?:{_DAY} )?{_MONTH},? {_YEAR}",
    )
]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime  # the first moment after it
    text: str  # as the query spells it


def named_period(query: str) -> Period | None:
    found = next(filter(None, (form.search(query) for form in _FORMS)), None)
    if found is None:
        return None
    month = int(found["month"]) if found["month"].isdigit() else _MONTHS.index(found["month"].lower()) + 1
    try:
        start = datetime(int(found["year"]), month, int(found["day"] or 1), tzinfo=UTC)
    except ValueError:
        return None
    end = start + timedelta(days=1) if found["day"] else (start + timedelta(days=31)).replace(day=1)
    return Period(start, end, found[0])
