"""Dates and times as agents write them."""

import re
from datetime import date, datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from connectors.upstream.google.errors import GoogleInvalid

DAY = timedelta(days=1)


def is_date(text: str) -> bool:
    return bool(re.fullmatch(r"\d{4}-?\d\d-?\d\d", text.strip()))


def parse(text: str) -> datetime:
    try:
        parsed = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        parsed = None
    if parsed is None or not 1 < parsed.year < 9999:
        raise GoogleInvalid(f"{text[:60]!r} is not a date or time such as 2027-03-01 or 2027-03-01T09:30.")
    return parsed


def moment(text: str, zone: tzinfo) -> datetime:
    """A time without an offset is on the zone's wall clock."""
    parsed = parse(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=zone)


def day(text: str) -> date:
    return parse(text).date()


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name.strip())
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise GoogleInvalid(f"{name[:60]!r} is not a time zone such as Europe/Berlin.") from None
