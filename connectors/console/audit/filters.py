"""Turns filters, as people type them, into a selection of the events that the asker may see."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from difflib import get_close_matches
from email.utils import parseaddr

from django.db.models import Q

from audit.models import Event
from audit.queries import Selection
from audit.text import printable
from audit.types import EventType
from connectors.broker.models import Rule
from connectors.registry.models import Connector, Tool
from people.errors import Forbidden, Invalid
from people.models import Agent, Person, Token, TokenKind
from people.principal import Principal
from people.validators import choice, make_slug

FILTERS = {
    "type": "The type of event, such as connector_called.",
    "person": "The email or name of the person in whose name it was done.",
    "actor": "Who did it: an email, an agent or a front end.",
    "agent": "An agent's slug or name.",
    "connector": "A connector's slug or name.",
    "tool": "A tool's name on its server, or conn.CONNECTOR.TOOL.",
    "run": "A run's id.",
    "outcome": "Such as ok, tool_error or refused.",
    "kind": "Of a call: read, write (which takes in destructive) or destructive.",
    "rule": "The name of a rule that refused a call or made it wait.",
    "since": "From this ISO 8601 date or time on. UTC unless it names an offset.",
    "until": "Up to and including this ISO 8601 date or time.",
}
LONGEST = 300

_KINDS = {"read": ("read",), "write": ("write", "destructive"), "destructive": ("destructive",)}
_NAMES = ("person", "actor", "agent", "connector", "tool")
# An offset's plus sign arrives as a space when the address was typed by hand.
_LOST_PLUS = re.compile(r"(:\d\d(?:\.\d+)?) (\d\d(?::?\d\d)?)$")
_TIME_OF_DAY = re.compile(r"(\d\d)(:?\d\d)?(:?\d\d)?(?:[.,](\d+))?")


def given_filters(query: Mapping[str, str]) -> dict[str, str]:
    """The filters that are filled in. A misspelt one is refused, since ignoring it would answer another question."""
    for name in query:
        if name not in FILTERS and (near := get_close_matches(name[:80].lower(), FILTERS, n=1, cutoff=0.75)):
            raise Invalid.field(printable(name, 80), f"There is no such filter. Did you mean {near[0]}?")
    given = {name: text for name in FILTERS if (text := query.get(name, "").strip())}
    for name, text in given.items():
        if len(text) > LONGEST:
            raise Invalid.field(name, f"The {name} filter can have at most {LONGEST} characters.")
    return {name: printable(text, LONGEST) for name, text in given.items()}


def select(given: Mapping[str, str], *, by: Principal) -> Selection:
    equal = {name: _code(given[name]) for name in ("type", "run", "outcome") if name in given}
    if "type" in equal and equal["type"] not in EventType.values:
        near = get_close_matches(equal["type"], EventType.values, n=1, cutoff=0)[0]
        raise Invalid.field("type", f"There is no type of event “{given['type']}”. Did you mean {near}?")
    names = {name: given[name] for name in _NAMES if name in given}
    equal |= {name: _as_recorded(name, text, by) for name, text in names.items()}
    if (full := re.fullmatch(r"(?i)conn\.([^.]+)\.(.+)", equal.get("tool", ""))) and not _on_record(
        "tool", full[0], by
    ):
        equal = {"connector": full[1].lower(), **equal, "tool": _as_recorded("tool", full[2], by)}
    since, until = (_moment(name, given[name]) if name in given else None for name in ("since", "until"))
    if since and until and since >= until:
        raise Invalid.field("until", "The end of the period is before its start.")
    kinds = _KINDS[choice("kind", given["kind"].lower(), _KINDS)] if "kind" in given else ()
    rule = _rule(given["rule"]) if "rule" in given else ""
    return Selection(by.organisation.pk, equal, since, until, _confined_to(by), kinds, rule)


def _rule(text: str) -> str:
    """One that was since renamed or deleted goes by the exact name that it had."""
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    alike = [name for name in Rule.objects.values_list("name", flat=True) if name.casefold() == text.casefold()]
    return text if text in alike or not alike else alike[0]


def _confined_to(by: Principal) -> str | None:
    if by.reads_record:
        return None
    if by.person is None:
        raise Forbidden("Only a person can read the audit log.")
    return by.person.email


def _code(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.lower())


def _as_recorded(column: str, text: str, by: Principal) -> str:
    """One spelling, not a list of them, so that the column's index gives the events in order."""
    return next((spelling for spelling in _spellings(column, text) if _on_record(column, spelling, by)), text)


def _on_record(column: str, text: str, by: Principal) -> bool:
    return bool(text) and Event.objects.of(by.organisation.pk).filter(**{column: text}).exists()


def _spellings(column: str, text: str) -> Iterator[str]:
    yield text
    text = unicodedata.normalize("NFC", " ".join(text.split()))
    yield text.lower()
    if column in ("person", "actor"):
        yield parseaddr(text)[1].lower()
        namesakes = Person.objects.filter(name__iexact=text).values_list("email", flat=True)[:2]
        if len(namesakes) > 1:
            raise Invalid.field(column, "Several people have this name. Give an email address.")
        yield from namesakes
    if column == "actor":
        yield from Token.objects.filter(kind=TokenKind.VOUCH, name__iexact=text).values_list("name", flat=True)[:1]
    if column == "tool":
        yield from Tool.objects.filter(name__iexact=text).values_list("name", flat=True)[:1]
    elif column != "person":
        named = Connector if column == "connector" else Agent
        yield from named.objects.filter(Q(name__iexact=text) | Q(pk=text)).values_list("slug", flat=True)[:1]
        yield make_slug(text, fallback=text, taken=lambda slug: False)


def _moment(name: str, text: str) -> datetime:
    """For `until`, the first moment after what was typed, so that it takes in its whole day, minute or second."""
    text = _LOST_PLUS.sub(r"\1+\2", " ".join(text.upper().removesuffix("UTC").split()))
    day, _, clock = text.replace("T", " ", 1).partition(" ")
    try:
        moment = datetime.combine(date.fromisoformat(day), time.fromisoformat(clock) if clock else time())
        moment = moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError):
        raise Invalid.field(name, f"Give {name} as a date or time, such as 2026-01-31 or 2026-01-31T09:30Z.") from None
    step = _last_unit(clock)
    return min(moment, datetime.max.replace(tzinfo=UTC) - step) + step if name == "until" else moment


def _last_unit(clock: str) -> timedelta:
    typed = _TIME_OF_DAY.search(clock)
    if typed is None:
        return timedelta(days=1)
    _, minute, second, fraction = typed.groups()
    if fraction:
        return timedelta(microseconds=10 ** max(6 - len(fraction), 0))
    return timedelta(seconds=1 if second else 60 if minute else 3600)
